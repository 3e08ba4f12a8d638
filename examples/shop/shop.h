/* The program under test: a library that knows nothing of trawl. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/* With `planted_bug`, the shop loses an item when a card is declined twice. */
void shop_open(int planted_bug);
/* Returns the shop's answer, or NULL if it has none. */
const char* shop_handle(const char* request);
int shop_stock(void);

#ifdef __cplusplus
}
#endif
