#include <vector>

#include "binding.h"

namespace skein {
namespace {

class Ring : public Nan::ObjectWrap {
 public:
  static void create(Arguments info) {
    Nan::Utf8String description(info[0]);
    sk_cluster_t *cluster =
        sk_cluster_parse(*description, size_t(description.length()));
    if (cluster == nullptr || !info.IsConstructCall()) {
      sk_cluster_free(cluster);
      return Nan::ThrowError("not a valid description of the cache nodes");
    }
    (new Ring(cluster))->Wrap(info.This());
    info.GetReturnValue().Set(info.This());
  }

  static void place(Arguments info) {
    Reader reader;
    Key key(reader, info[0]);
    if (!reader.ok) return;

    sk_place_t places[SK_MAX_REPLICAS];
    unsigned count =
        sk_cluster_place(Unwrap<Ring>(info.This())->cluster_, &key.key, places);
    auto result = Nan::New<v8::Array>(count);
    for (unsigned i = 0; i < count; i++) {
      char name[SK_KEY_MAX];
      size_t length = sk_key_write(name, &key.key, places[i].generation);
      auto place = Nan::New<v8::Object>();
      set(place, "node", number(places[i].node));
      set(place, "key", text(name, name + length));
      Nan::Set(result, i, place);
    }
    info.GetReturnValue().Set(result);
  }

  // The same for many owners. A few large values cost V8 far less than many
  // small objects.
  static void placeOwners(Arguments info) {
    Reader reader;
    Key key(reader, info[0]);
    auto owners = reader.span<uint64_t>(info[1]);
    if (!reader.ok) return;

    const sk_cluster_t *cluster = Unwrap<Ring>(info.This())->cluster_;
    std::string names;
    std::vector<uint8_t> nodes(owners.size * SK_MAX_REPLICAS, SK_MAX_NODES);
    for (size_t owner = 0; owner < owners.size; owner++) {
      sk_place_t places[SK_MAX_REPLICAS];
      key.key.owner = owners.data[owner];
      unsigned count = sk_cluster_place(cluster, &key.key, places);
      for (unsigned i = 0; i < count; i++) {
        char name[SK_KEY_MAX];
        names.append(name, sk_key_write(name, &key.key, places[i].generation));
        names += ' ';
        nodes[owner * SK_MAX_REPLICAS + i] = uint8_t(places[i].node);
      }
    }
    auto result = Nan::New<v8::Object>();
    set(result, "nodes", bytes(nodes.data(), nodes.size()));
    set(result, "keys", text(names.data(), names.data() + names.size()));
    info.GetReturnValue().Set(result);
  }

 private:
  explicit Ring(sk_cluster_t *cluster) : cluster_(cluster) {}
  ~Ring() override { sk_cluster_free(cluster_); }

  sk_cluster_t *cluster_;
};

}  // namespace

void exportCluster(v8::Local<v8::Object> target) {
  auto ring = Nan::New<v8::FunctionTemplate>(Ring::create);
  ring->InstanceTemplate()->SetInternalFieldCount(1);
  Nan::SetPrototypeMethod(ring, "place", Ring::place);
  Nan::SetPrototypeMethod(ring, "placeOwners", Ring::placeOwners);
  set(target, "Ring", Nan::GetFunction(ring).ToLocalChecked());
}

}  // namespace skein
