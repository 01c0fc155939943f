-- Sends the ready-made requests of a file in a loop. They are separated by form feeds.
-- There is no response(): with one, wrk copies every reply into Lua and becomes the bottleneck.
local requests, count, at = {}, 0, 0

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for text in file:read("*a"):gmatch("[^\f]+") do
    count = count + 1
    requests[count] = text
  end
  file:close()
end

function request()
  at = at % count + 1
  return requests[at]
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests":%d,"bytes":%d,"us":%d,"p99":%d,"refused":%d,"broken":%d}',
    summary.requests, summary.bytes, summary.duration, latency:percentile(99),
    errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
