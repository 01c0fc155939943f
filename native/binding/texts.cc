#include "binding.h"

namespace skein {
namespace {

void packText(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  auto items = reader.items(info[1], 1);
  if (!reader.ok) return;

  uint8_t out[SK_TEXT_HEADER + SK_TEXT_ITEM_MAX];
  info.GetReturnValue().Set(bytes(out, sk_text_pack(out, &key.key, items[0])));
}

void openText(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  auto value = reader.span<uint8_t>(info[1]);
  sk_scan_t item;
  if (reader.ok && sk_text_open(&item, &key.key, value.data, value.size)) {
    info.GetReturnValue().Set(text(item.at, item.end - 1));
  }
}

}  // namespace

void exportTexts(v8::Local<v8::Object> target) {
  Nan::SetMethod(target, "packText", packText);
  Nan::SetMethod(target, "openText", openText);
}

}  // namespace skein
