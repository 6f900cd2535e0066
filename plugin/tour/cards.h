// The cards that the tour pretends to run on.
#ifndef ZKPOLY_PLUGIN_TOUR_CARDS_H
#define ZKPOLY_PLUGIN_TOUR_CARDS_H

#include <stdbool.h>

#include "plugin/zkpoly.h"

enum { CARD_COUNT = 5 };

// A context whose planner takes the device for that card, wherever the card is the smaller.
zkpoly_status open_card(unsigned card, bool only_watches, zkpoly_context **context, zkpoly_error *error);

#endif
