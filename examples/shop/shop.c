#include "shop.h"

#include <string.h>

enum { full_shelf = 2, attempts = 2 };

static int stock;
static int attempts_left; /* not 0 while an item is reserved */
static int has_bug;

void shop_open(int planted_bug) {
  stock = full_shelf;
  attempts_left = 0;
  has_bug = planted_bug;
}

int shop_stock(void) { return stock; }

static const char* handle_idle(const char* request) {
  if (strcmp(request, "restock") == 0) stock = full_shelf;
  if (strcmp(request, "order") != 0) return NULL;
  if (stock == 0) return "soldout";
  stock--;
  attempts_left = attempts;
  return "quote";
}

const char* shop_handle(const char* request) {
  if (attempts_left == 0) return handle_idle(request);
  if (strcmp(request, "pay") == 0) {
    attempts_left = 0;
    return "ship";
  }
  if (strcmp(request, "cancel") == 0) {
    attempts_left = 0;
    stock++;
  }
  if (strcmp(request, "decline") != 0) return NULL;
  if (--attempts_left > 0) return "retry";
  if (!has_bug) stock++;
  return "refused";
}
