#include "binding.h"

NAN_MODULE_INIT(init) {
  skein::set(target, "format", skein::number(SK_FORMAT));
  skein::set(target, "blockPositions", skein::number(SK_BLOCK_POSITIONS));
  skein::exportCards(target);
  skein::exportCluster(target);
  skein::exportLists(target);
  skein::exportTexts(target);
  skein::exportTimelines(target);
}

NAN_MODULE_WORKER_ENABLED(skein, init)
