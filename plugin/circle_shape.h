// The domains of a plan that is on the circle.
#ifndef ZKPOLY_PLUGIN_CIRCLE_SHAPE_H
#define ZKPOLY_PLUGIN_CIRCLE_SHAPE_H

#include "plugin/shape.h"

static inline bool has_circle(const field *f) { return element_equal(f->modulus, (element){{CIRCLE_MODULUS}}); }

// Fills in the shape's circles, once its length and domain are known.
zkpoly_status choose_circles(const zkpoly_plan_desc *desc, plan_shape *shape, zkpoly_error *error);

#endif
