/* The products of the variant `small`, a line at a time. A line of A is a row, but with xoshiro a column. */
#ifndef FRODO_LINES_H
#define FRODO_LINES_H

#include "frodo_base.h"

/* Both take the next line of A, and `count` rows of FRODO_N entries. */
void frodo_add_inner_products(uint16_t *sums, any_entry *const *rows, unsigned count); /* sums[k] += rows[k] . line */
void frodo_add_multiples(any_entry *const *rows, const uint16_t *weights, unsigned count); /* rows[k] += weights[k] line */

/* For the two small products, with eight entries of B' or a row of B. */
void frodo_add_eight_products(uint16_t sums[8], const uint16_t entries[8], const any_entry *st);
void frodo_add_eight_multiples(uint16_t sums[8], uint32_t weight, const uint16_t entries[8]);

#endif
