// Conversions between V8 values and the types of the shared C code.
// control/base/addon.ts gives the TypeScript view of every export.

#ifndef SKEIN_BINDING_H
#define SKEIN_BINDING_H

#include <nan.h>

#include <string>
#include <vector>

extern "C" {
#include "sk_cluster.h"
#include "sk_render.h"
}

namespace skein {

using Value = v8::Local<v8::Value>;
using Arguments = const Nan::FunctionCallbackInfo<v8::Value> &;

// Interned, which makes a property access several times cheaper.
inline v8::Local<v8::String> property(const char *name) {
  return v8::String::NewFromUtf8(v8::Isolate::GetCurrent(), name,
                                 v8::NewStringType::kInternalized)
      .ToLocalChecked();
}

// Node builds addons without exceptions. A conversion that fails throws in
// JavaScript, clears `ok` and returns a harmless value; check `ok` before use.
class Reader {
 public:
  bool ok = true;

  void fail(const char *message) {
    if (ok) Nan::ThrowTypeError(message);
    ok = false;
  }

  Value field(Value object, const char *name) {
    Value value = Nan::Undefined();
    if (!ok || !object->IsObject() ||
        !Nan::Get(object.As<v8::Object>(), property(name)).ToLocal(&value)) {
      fail("expected an object");
      return Nan::Undefined();
    }
    return value;
  }

  uint64_t u64(Value value) {
    bool exact = false;
    if (value->IsBigInt()) {
      uint64_t number = value.As<v8::BigInt>()->Uint64Value(&exact);
      if (exact) return number;
    } else if (value->IsNumber()) {
      double number = value.As<v8::Number>()->Value();
      if (number >= 0 && number <= SK_MAX_POSITION) return uint64_t(number);
    }
    fail("expected an unsigned integer");
    return 0;
  }

  uint64_t u64(Value object, const char *name) {
    return u64(field(object, name));
  }

  // 0 if the object has none.
  uint64_t optional(Value object, const char *name) {
    Value value = field(object, name);
    return value->IsUndefined() ? 0 : u64(value);
  }

  // As a source, a channel is below 0.
  uint64_t owner(Value value) {
    bool exact = false;
    int64_t number =
        value->IsBigInt() ? value.As<v8::BigInt>()->Int64Value(&exact) : 0;
    return exact ? uint64_t(number) : u64(value);
  }

  unsigned guards(Value object) {
    uint64_t bits = optional(object, "guards");
    if (bits > SK_GUARDS) fail("unknown guards");
    return unsigned(bits);
  }

  int64_t i64(Value value) {
    bool exact = false;
    int64_t number =
        value->IsBigInt() ? value.As<v8::BigInt>()->Int64Value(&exact) : 0;
    if (!exact) fail("expected a 64-bit bigint");
    return number;
  }

  template <typename T>
  struct Span {
    const T *data;
    size_t size;
  };

  template <typename T>
  Span<T> span(Value value) {
    if (!value->IsArrayBufferView()) {
      fail("expected a typed array");
      return {nullptr, 0};
    }
    const char *data = node::Buffer::Data(value);
    if (reinterpret_cast<uintptr_t>(data) % alignof(T) != 0) {
      fail("expected an aligned typed array");
      return {nullptr, 0};
    }
    return {reinterpret_cast<const T *>(data),
            node::Buffer::Length(value) / sizeof(T)};
  }

  sk_scan_t scan(Value value) {
    auto bytes = span<char>(value);
    return sk_scan_of(bytes.data, bytes.size);
  }

  // The first `count` items (sk_text.h) of a buffer.
  std::vector<sk_scan_t> items(Value value, size_t count) {
    std::vector<sk_scan_t> taken(count);
    sk_scan_t rest = scan(value);
    for (auto &item : taken) {
      if (!sk_text_take(&rest, &item)) fail("expected an item for each id");
    }
    return taken;
  }
};

// { kind, owner, block? }
class Key {
 public:
  Key(Reader &reader, Value value) : kind_(reader.field(value, "kind")) {
    Value block = reader.field(value, "block");
    key = {*kind_, size_t(kind_.length()),
           reader.owner(reader.field(value, "owner")),
           block->IsUndefined() ? SK_HEAD : reader.u64(block)};
    if (!sk_kind_is_built_in(key.kind, key.kind_len) &&
        !sk_kind_is_application(key.kind, key.kind_len)) {
      reader.fail("not a list kind");
    }
  }

  sk_key_t key;

 private:
  Nan::Utf8String kind_;
};

inline void set(v8::Local<v8::Object> object, const char *name, Value value) {
  Nan::Set(object, property(name), value);
}

inline Value number(uint64_t value) { return Nan::New(double(value)); }

inline Value text(const char *start, const char *end) {
  return Nan::New(start, int(end - start)).ToLocalChecked();
}

inline Value bytes(const void *start, size_t size) {
  return Nan::CopyBuffer(static_cast<const char *>(start), uint32_t(size))
      .ToLocalChecked();
}

void exportCards(v8::Local<v8::Object> target);
void exportCluster(v8::Local<v8::Object> target);
void exportLists(v8::Local<v8::Object> target);
void exportTexts(v8::Local<v8::Object> target);
void exportTimelines(v8::Local<v8::Object> target);

}  // namespace skein

#endif  // SKEIN_BINDING_H
