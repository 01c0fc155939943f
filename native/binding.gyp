{
  "targets": [
    {
      "target_name": "skein",
      "sources": [
        "binding/addon.cc",
        "binding/cards.cc",
        "binding/cluster.cc",
        "binding/lists.cc",
        "binding/texts.cc",
        "binding/timelines.cc",
        "sk_filter.c",
        "sk_merge.c",
        "sk_timeline.c",
        "sk_block.c",
        "sk_card.c",
        "sk_cluster.c",
        "sk_digits.c",
        "sk_key.c",
        "sk_page.c",
        "sk_render.c",
        "sk_text.c",
        "sk_render_wide.c"
      ],
      "include_dirs": [".", "<!(node -e \"require('nan')\")"],
      "cflags_cc": ["-Wno-cast-function-type"]
    }
  ]
}
