#include <memory>
#include <vector>

#include "binding.h"

extern "C" {
#include "sk_card.h"
#include "sk_merge.h"
}

namespace skein {
namespace {

constexpr uint32_t kCardsPerItem = 4;

void sealCard(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  auto value = reader.span<uint8_t>(info[1]);
  sk_card_t card;
  if (!reader.ok || !sk_card_read(&card, value.data, value.size)) {
    return reader.fail("not a card");
  }
  sk_card_seal(const_cast<uint8_t *>(value.data), value.size, &key.key);
}

void isCard(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  auto value = reader.span<uint8_t>(info[1]);
  sk_card_t card;
  if (!reader.ok) return;
  info.GetReturnValue().Set(
      sk_card_open(&card, &key.key, value.data, value.size));
}

const sk_card_t *readCard(Reader &reader, Value value, sk_card_t *card) {
  if (value->IsUndefined()) return nullptr;
  auto bytes = reader.span<uint8_t>(value);
  if (!sk_card_read(card, bytes.data, bytes.size)) reader.fail("not a card");
  return card;
}

void marksOf(Arguments info) {
  Reader reader;
  sk_card_t viewer, post;
  if (!readCard(reader, info[0], &viewer) ||
      !readCard(reader, info[1], &post)) {
    reader.fail("expected two cards");
  }
  uint64_t id = reader.u64(info[2]);
  uint32_t marks;
  if (reader.ok && sk_card_marks(&viewer, &post, id, &marks)) {
    info.GetReturnValue().Set(marks);
  }
}

void renderUnread(Arguments info) {
  Reader reader;
  char body[SK_UNREAD_ROOM], etag[SK_ETAG_LEN];
  size_t size = size_t(sk_unread_render(body, reader.u64(info[0])) - body);
  if (!reader.ok) return;
  auto result = Nan::New<v8::Object>();
  set(result, "body", bytes(body, size));
  set(result, "etag", text(etag, sk_merged_etag(etag, body, size)));
  info.GetReturnValue().Set(result);
}

void renderCards(Arguments info) {
  Reader reader;
  sk_card_style_t style = {reader.field(info[0], "single")->IsTrue(),
                           reader.field(info[0], "extended")->IsTrue(),
                           reader.scan(reader.field(info[0], "kinds")),
                           nullptr};
  Value paging = reader.field(info[0], "frame");
  sk_frame_t frame = {};
  if (!paging->IsUndefined()) {
    frame.next_cursor = reader.i64(reader.field(paging, "next"));
    frame.previous_cursor = reader.i64(reader.field(paging, "previous"));
    frame.total = reader.u64(paging, "total");
    style.frame = &frame;
  }
  auto marks = reader.span<uint32_t>(info[2]);
  if (!info[1]->IsArray()) reader.fail("expected an array of cards");
  if (!reader.ok) return;

  std::vector<sk_card_t> cards(marks.size * kCardsPerItem);
  std::vector<sk_status_t> items(marks.size);
  uint32_t at = 0;
  auto next = [&] {
    Value value = Nan::Get(info[1].As<v8::Array>(), at).ToLocalChecked();
    return readCard(reader, value, &cards[at++]);
  };
  for (size_t i = 0; reader.ok && i < marks.size; i++) {
    items[i] = {next(), next(), next(), next(), marks.data[i]};
    if (!items[i].author || !items[i].original != !items[i].source) {
      reader.fail("a card is missing");
    }
  }
  if (!reader.ok) return;

  size_t n = items.size();
  std::unique_ptr<char[]> out(new char[sk_cards_room(&style, items.data(), n)]);
  char *end = sk_cards_render(out.get(), &style, items.data(), n);
  char etag[SK_ETAG_LEN];
  auto result = Nan::New<v8::Object>();
  set(result, "body", bytes(out.get(), size_t(end - out.get())));
  set(result, "etag", text(etag, sk_cards_etag(etag, &style, items.data(), n)));
  info.GetReturnValue().Set(result);
}

void hashOwners(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  auto owners = reader.span<uint64_t>(info[1]);
  if (!reader.ok) return;

  std::vector<uint64_t> hashes(owners.size);
  for (size_t at = 0; at < owners.size; at++) {
    key.key.owner = owners.data[at];
    hashes[at] = sk_key_hash(&key.key);
  }
  info.GetReturnValue().Set(
      bytes(hashes.data(), hashes.size() * sizeof(uint64_t)));
}

}  // namespace

void exportCards(v8::Local<v8::Object> target) {
  Nan::SetMethod(target, "sealCard", sealCard);
  Nan::SetMethod(target, "isCard", isCard);
  Nan::SetMethod(target, "marksOf", marksOf);
  Nan::SetMethod(target, "renderUnread", renderUnread);
  Nan::SetMethod(target, "renderCards", renderCards);
  Nan::SetMethod(target, "hashOwners", hashOwners);
}

}  // namespace skein
