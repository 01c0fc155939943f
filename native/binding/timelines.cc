#include <memory>
#include <vector>

#include "binding.h"

extern "C" {
#include "sk_merge.h"
}

namespace skein {
namespace {

using Scratch = std::unique_ptr<uint8_t[]>;

sk_merge_query_t readQuery(Reader &reader, Value value) {
  uint64_t count = reader.u64(value, "count");
  if (count < 1 || count > SK_MERGE_MAX_COUNT) reader.fail("bad page size");
  uint64_t replies = reader.optional(value, "replies");
  if (replies > SK_REPLIES_FOLLOWED) {
    reader.fail("unknown replies");
    replies = SK_REPLIES_ALL;
  }
  return {reader.u64(value, "sinceId"),
          reader.u64(value, "maxId"),
          unsigned(count),
          {unsigned(reader.u64(value, "without")), sk_replies_e(replies),
           reader.optional(value, "reader")},
          reader.field(value, "oldest")->IsTrue(),
          reader.field(value, "collapse")->IsTrue(),
          reader.optional(value, "watermark")};
}

bool open(Reader &reader, Value key, Value bytes, sk_timeline_t *timeline) {
  Key name(reader, key);
  auto value = reader.span<uint8_t>(bytes);
  return reader.ok &&
         sk_timeline_open(timeline, &name.key, value.data, value.size);
}

Value element(Value array, uint32_t index) {
  return Nan::Get(array.As<v8::Object>(), index).ToLocalChecked();
}

Value u64Array(const void *data, size_t count) {
  auto buffer = v8::ArrayBuffer::New(v8::Isolate::GetCurrent(), count * 8);
  if (count > 0) memcpy(buffer->Data(), data, count * 8);
  return v8::BigUint64Array::New(buffer, 0, count);
}

void packTimeline(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  Value base = info[1];
  auto posts = reader.span<sk_post_t>(reader.field(base, "posts"));
  auto pulled = reader.span<uint64_t>(reader.field(base, "pulled"));
  auto hidden = reader.span<uint64_t>(reader.field(base, "hidden"));
  auto followed = reader.span<uint64_t>(reader.field(base, "followed"));
  bool sociable = followed.size > SK_MAX_FOLLOWED;
  bool crowded = pulled.size > SK_MAX_PULLED || hidden.size > SK_MAX_HIDDEN;
  sk_timeline_facts_t facts = {reader.u64(base, "version"),
                               reader.u64(base, "floor"),
                               reader.u64(base, "stamp"),
                               uint32_t(reader.u64(base, "expires")),
                               crowded ? 0 : unsigned(posts.size),
                               crowded ? 0 : unsigned(pulled.size),
                               crowded ? 0 : unsigned(hidden.size),
                               crowded,
                               reader.guards(base),
                               sociable ? 0 : unsigned(followed.size),
                               sociable};
  if (!reader.ok) return;

  Scratch out(new uint8_t[SK_TIMELINE_MAX_BYTES]);
  size_t size = sk_timeline_pack(out.get(), &key.key, &facts, posts.data,
                                 pulled.data, hidden.data, followed.data);
  if (size == 0) return Nan::ThrowError("a timeline is unsorted or too long");
  info.GetReturnValue().Set(bytes(out.get(), size));
}

void packRecord(Arguments info) {
  Reader reader;
  sk_record_t record = {
      sk_event_e(reader.u64(info[0])), reader.owner(info[1]), {}};
  auto post = reader.span<sk_post_t>(info[2]);
  if (post.size != 1) return reader.fail("expected one post");

  uint8_t out[SK_RECORD_BYTES];
  record.post = *post.data;
  sk_record_pack(out, &record);
  info.GetReturnValue().Set(bytes(out, sizeof(out)));
}

void openTimeline(Arguments info) {
  Reader reader;
  sk_timeline_t timeline;
  if (!open(reader, info[0], info[1], &timeline)) return;

  uint64_t authors[SK_MAX_PULLED];
  int count = sk_timeline_pulled(&timeline, authors);
  auto result = Nan::New<v8::Object>();
  set(result, "version", number(timeline.facts.version));
  set(result, "expires", number(timeline.facts.expires));
  set(result, "guards", number(timeline.facts.guards));
  if (count >= 0) set(result, "pulled", u64Array(authors, size_t(count)));
  info.GetReturnValue().Set(result);
}

void unpackTimeline(Arguments info) {
  Reader reader;
  sk_timeline_t timeline;
  if (!open(reader, info[0], info[1], &timeline) || timeline.facts.crowded) {
    return;
  }

  const sk_timeline_facts_t &facts = timeline.facts;
  std::vector<sk_post_t> posts;
  for (unsigned i = 0; i < facts.entries; i++) {
    posts.push_back(sk_timeline_post(&timeline, i));
  }
  auto *isolate = info.GetIsolate();
  auto result = Nan::New<v8::Object>();
  set(result, "floor", v8::BigInt::NewFromUnsigned(isolate, facts.floor));
  set(result, "stamp", v8::BigInt::NewFromUnsigned(isolate, facts.stamp));
  set(result, "guards", number(facts.guards));
  set(result, "posts",
      u64Array(posts.data(), posts.size() * sizeof(sk_post_t) / 8));
  set(result, "pulled", u64Array(timeline.pulled, facts.pulled_count));
  set(result, "hidden", u64Array(timeline.hidden, facts.hidden_count));
  set(result, "followed", u64Array(timeline.followed, facts.followed_count));
  info.GetReturnValue().Set(result);
}

void foldTimeline(Arguments info) {
  Reader reader;
  Key key(reader, info[0]);
  Value versionValue = reader.field(info[2], "version");
  uint64_t stamp = reader.u64(info[2], "stamp");
  uint64_t window = reader.u64(info[2], "window");
  sk_timeline_t timeline;
  if (!open(reader, info[0], info[1], &timeline)) return;

  uint64_t version = versionValue->IsUndefined() ? timeline.facts.version
                                                 : reader.u64(versionValue);
  Scratch out(new uint8_t[SK_TIMELINE_MAX_BYTES]);
  size_t size = sk_merge_fold(out.get(), &key.key, &timeline, version, stamp,
                              unsigned(window));
  if (reader.ok && size > 0) info.GetReturnValue().Set(bytes(out.get(), size));
}

void mergeTimelines(Arguments info) {
  Reader reader;
  sk_merge_query_t query = readQuery(reader, info[0]);
  if (!info[1]->IsArray() || !info[2]->IsArray() ||
      info[1].As<v8::Array>()->Length() > SK_MAX_OUTBOXES + 1) {
    return reader.fail("expected keys and their values");
  }

  std::vector<sk_timeline_t> timelines(info[1].As<v8::Array>()->Length());
  std::vector<const sk_timeline_t *> outboxes;
  const sk_timeline_t *inbox = nullptr;
  for (uint32_t i = 0; i < timelines.size(); i++) {
    Value key = element(info[1], i);
    if (!open(reader, key, element(info[2], i), &timelines[i])) {
      return reader.fail("not a valid timeline");
    }
    Key name(reader, key);
    if (!sk_key_is(&name.key, SK_KIND_OUTBOX)) {
      inbox = &timelines[i];
    } else {
      outboxes.push_back(&timelines[i]);
    }
  }
  if (outboxes.size() > SK_MAX_OUTBOXES) reader.fail("too many outboxes");
  if (!reader.ok) return;

  sk_merged_t merged;
  sk_merge_e outcome = sk_merge(&merged, &query, inbox, outboxes.data(),
                                unsigned(outboxes.size()));
  const char *doubt =
      outcome == SK_MERGE_INBOX_TOO_SHALLOW ? "inbox" : "undecided";
  info.GetReturnValue().Set(
      outcome == SK_MERGE_DONE
          ? u64Array(merged.posts, merged.count * sizeof(sk_post_t) / 8)
          : text(doubt, doubt + strlen(doubt)));
}

void renderTimeline(Arguments info) {
  Reader reader;
  sk_merge_query_t query = readQuery(reader, info[0]);
  auto posts = reader.span<sk_post_t>(info[1]);
  uint64_t watermark = reader.u64(info[2]);
  if (posts.size > query.count + 1) reader.fail("more posts than asked for");
  std::vector<sk_scan_t> items;
  if (!info[3]->IsUndefined()) items = reader.items(info[3], posts.size);
  if (!items.empty()) query.texts = items.data();
  if (!reader.ok) return;

  sk_merged_t merged;
  merged.count = unsigned(posts.size);
  std::copy(posts.data, posts.data + posts.size, merged.posts);
  std::unique_ptr<char[]> out(new char[sk_merged_room(&query, &merged)]);
  size_t size = size_t(sk_merged_render(out.get(), &query, &merged, watermark) -
                       out.get());
  char etag[SK_ETAG_LEN];
  auto result = Nan::New<v8::Object>();
  set(result, "body", bytes(out.get(), size));
  set(result, "etag", text(etag, sk_merged_etag(etag, out.get(), size)));
  info.GetReturnValue().Set(result);
}

}  // namespace

void exportTimelines(v8::Local<v8::Object> target) {
  Nan::SetMethod(target, "packTimeline", packTimeline);
  Nan::SetMethod(target, "packRecord", packRecord);
  Nan::SetMethod(target, "openTimeline", openTimeline);
  Nan::SetMethod(target, "unpackTimeline", unpackTimeline);
  Nan::SetMethod(target, "foldTimeline", foldTimeline);
  Nan::SetMethod(target, "mergeTimelines", mergeTimelines);
  Nan::SetMethod(target, "renderTimeline", renderTimeline);
}

}  // namespace skein
