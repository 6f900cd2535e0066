// The numbered cases from which a tour is chosen.
#ifndef ZKPOLY_PLUGIN_TOUR_STOPS_H
#define ZKPOLY_PLUGIN_TOUR_STOPS_H

#include "plugin/conformance/trial.h"
#include "plugin/tour/cards.h"

// A stop's card is its number modulo CARD_COUNT.
enum { STOP_COUNT = 3000 };

// Sets the task's dice, so that the number alone decides the case.
recipe draw_stop(task *t, uint64_t stop, arrangement *a);

#endif
