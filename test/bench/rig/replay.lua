-- Sends the ready-made requests of a file in a loop. They are separated by form feeds.
-- There is no response(): with one, wrk copies every reply into Lua and becomes the bottleneck.
local requests, count, at = {}, 0, 0

local function read(path)
  local file, texts = assert(io.open(path, "rb")), {}
  for text in file:read("*a"):gmatch("[^\f]+") do texts[#texts + 1] = text end
  file:close()
  return texts
end

function request()
  at = at % count + 1
  return requests[at]
end

-- Makes one request in `every` the next of `others`, for as long as they last.
local function mingle(others, every)
  local usual, sent = request, 0
  request = function()
    sent = sent + 1
    return sent % every == 0 and others[sent / every] or usual()
  end
end

function init(args)
  requests = read(args[1])
  count = #requests
  if args[2] then mingle(read(args[2]), tonumber(args[3])) end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests":%d,"bytes":%d,"us":%d,"p99":%d,"refused":%d,"broken":%d}',
    summary.requests, summary.bytes, summary.duration, latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
