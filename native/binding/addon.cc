#include "binding.h"

#ifdef __GLIBC__
#include <malloc.h>
#endif

// By itself, glibc keeps every freed page that lies below one in use.
static NAN_METHOD(releaseFreedMemory) {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

NAN_MODULE_INIT(init) {
  skein::set(target, "format", skein::number(SK_FORMAT));
  skein::set(target, "blockPositions", skein::number(SK_BLOCK_POSITIONS));
  Nan::SetMethod(target, "releaseFreedMemory", releaseFreedMemory);
  skein::exportCards(target);
  skein::exportCluster(target);
  skein::exportLists(target);
  skein::exportTexts(target);
  skein::exportTimelines(target);
}

NAN_MODULE_WORKER_ENABLED(skein, init)
