#include <map>
#include <memory>

#include "binding.h"

namespace skein {
namespace {

using Blocks = std::map<uint64_t, sk_block_t>;

sk_summary_t readSummary(Reader &reader, Value value) {
  return {reader.u64(value, "version"), reader.u64(value, "count"),
          reader.u64(value, "oldest"), reader.u64(value, "newest"),
          reader.u64(value, "next"), reader.guards(value)};
}

sk_page_query_t readQuery(Reader &reader, Value value) {
  uint64_t count = reader.u64(value, "count");
  std::string style = *Nan::Utf8String(reader.field(value, "style"));
  if (count < 1 || count > SK_PAGE_MAX_COUNT) reader.fail("bad page size");
  return {reader.i64(reader.field(value, "cursor")), unsigned(count),
          reader.field(value, "oldestFirst")->IsTrue(),
          style == "xml"       ? SK_STYLE_XML
          : style == "strings" ? SK_STYLE_JSON_STRINGS
                               : SK_STYLE_JSON,
          reader.field(value, "texts")->IsTrue()};
}

Value pageResult(const char *start, const char *end,
                 const sk_page_query_t &query, const sk_frame_t &frame) {
  char etag[SK_ETAG_LEN];
  auto result = Nan::New<v8::Object>();
  set(result, "body", bytes(start, size_t(end - start)));
  set(result, "etag", text(etag, sk_render_etag(etag, &query, &frame)));
  return result;
}

void packBlock(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  sk_summary_t summary = readSummary(reader, info[1]);
  auto entries = reader.span<sk_entry_t>(info[2]);
  bool hasTexts = !info[3]->IsUndefined();
  sk_scan_t items = hasTexts ? reader.scan(info[3]) : sk_scan_t{};
  if (!reader.ok) return;

  uint8_t out[SK_BLOCK_MAX_BYTES + SK_BLOCK_TEXT_BYTES];
  size_t size =
      sk_block_pack(out, &key.key, &summary, entries.data, entries.size);
  if (size > 0 && hasTexts) {
    size = sk_block_add_texts(out, size, &key.key, items);
  }
  if (size == 0) return Nan::ThrowError("entries and summary disagree");
  info.GetReturnValue().Set(bytes(out, size));
}

void openBlock(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  auto value = reader.span<uint8_t>(info[1]);
  sk_block_t block;
  if (!reader.ok || !sk_block_open(&block, &key.key, value.data, value.size)) {
    return;
  }

  auto result = Nan::New<v8::Object>();
  set(result, "version", number(block.summary.version));
  set(result, "number", number(block.low / SK_BLOCK_POSITIONS));
  info.GetReturnValue().Set(result);
}

const sk_block_t *findBlock(void *data, uint64_t number) {
  auto &blocks = *static_cast<Blocks *>(data);
  auto found = blocks.find(number);
  return found == blocks.end() ? nullptr : &found->second;
}

// [[number, bytes], ...] arrives flat: number, bytes, number, bytes.
Blocks readBlocks(Reader &reader, sk_key_t key, Value value) {
  Blocks blocks;
  if (!value->IsMap()) reader.fail("expected a map of blocks");
  if (!reader.ok) return blocks;

  auto flat = value.As<v8::Map>()->AsArray();
  for (uint32_t i = 0; reader.ok && i < flat->Length(); i += 2) {
    key.part = reader.u64(Nan::Get(flat, i).ToLocalChecked());
    auto block = reader.span<uint8_t>(Nan::Get(flat, i + 1).ToLocalChecked());
    if (!sk_block_open(&blocks[key.part], &key, block.data, block.size)) {
      reader.fail("not a valid block");
    }
  }
  return blocks;
}

void seekPage(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  sk_page_query_t query = readQuery(reader, info[1]);
  auto value = reader.span<uint8_t>(info[2]);
  Blocks blocks = readBlocks(reader, key.key, info[3]);
  sk_block_t head;
  key.key.part = SK_HEAD;
  if (!reader.ok || !sk_block_open(&head, &key.key, value.data, value.size)) {
    return reader.fail("not a valid head");
  }

  sk_page_t page;
  sk_seek_e outcome = sk_page_seek(&page, &query, &head, findBlock, &blocks);
  if (outcome == SK_PAGE_WANTS_BLOCKS) {
    auto wanted = Nan::New<v8::Object>();
    set(wanted, "first", number(page.wanted.first));
    set(wanted, "count", number(page.wanted.count));
    info.GetReturnValue().Set(wanted);
  } else if (outcome == SK_PAGE_FOUND) {
    std::unique_ptr<char[]> out(new char[sk_render_page_room(&query, &page)]);
    page.frame.digest = sk_page_digest(&page);
    char *end = sk_render_page(out.get(), &query, &page);
    info.GetReturnValue().Set(pageResult(out.get(), end, query, page.frame));
  }
}

void pageReach(Arguments info) {
  Reader reader;
  sk_page_query_t query = readQuery(reader, info[0]);
  sk_summary_t summary = readSummary(reader, info[1]);
  if (!reader.ok) return;

  sk_reach_t reach = sk_page_reach(&query, &summary);
  auto result = Nan::New<v8::Object>();
  set(result, "low", number(reach.low));
  set(result, "high", number(reach.high));
  set(result, "upward", Nan::New(reach.upward));
  info.GetReturnValue().Set(result);
}

void renderEntries(Arguments info) {
  Reader reader;
  sk_page_query_t query = readQuery(reader, info[0]);
  sk_summary_t summary = readSummary(reader, info[1]);
  auto entries = reader.span<sk_entry_t>(info[2]);
  if (entries.size > query.count) reader.fail("more entries than asked for");
  std::vector<sk_scan_t> items;
  if (query.texts) items = reader.items(info[3], entries.size);
  if (!reader.ok) return;

  sk_frame_t frame = {};
  size_t n = frame.entries = unsigned(entries.size);
  sk_frame_close(&frame, &query, &summary, n ? entries.data[0].position : 0,
                 n ? entries.data[n - 1].position : 0);
  if (reader.field(info[0], "uncounted")->IsTrue()) frame.total = SK_UNCOUNTED;

  size_t room = sk_render_room(frame.entries);
  for (auto item : items) room += sk_render_texts_room(query.style, item);
  std::unique_ptr<char[]> out(new char[room]);
  char *end = sk_render_opening(out.get(), query.style);
  for (size_t i = 0; i < n; i++) {
    size_t index = query.oldest_first ? i : n - 1 - i;
    const sk_entry_t &entry = entries.data[index];
    frame.digest += sk_entry_digest(entry.position, entry.id);
    end = query.texts ? sk_render_text(end, query.style, items[n - 1 - index])
                      : sk_render_item(end, query.style, entry.id);
  }
  end -= sk_render_trim(query.style, &frame);
  end = sk_render_closing(end, query.style, &frame);
  info.GetReturnValue().Set(pageResult(out.get(), end, query, frame));
}

}  // namespace

void exportLists(v8::Local<v8::Object> target) {
  Nan::SetMethod(target, "packBlock", packBlock);
  Nan::SetMethod(target, "openBlock", openBlock);
  Nan::SetMethod(target, "seekPage", seekPage);
  Nan::SetMethod(target, "pageReach", pageReach);
  Nan::SetMethod(target, "renderEntries", renderEntries);
}

}  // namespace skein
