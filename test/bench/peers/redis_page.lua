-- A page of followers from a sorted set scored by position. Ids stay strings, so they are exact.
local redis = require "nginx.redis"

local ngx, tonumber, concat = ngx, tonumber, table.concat

local function fail(problem)
  ngx.log(ngx.ERR, "redis: ", problem)
  return ngx.exit(502)
end

return function(port, pool)
  local var = ngx.var
  local owner, count, cursor = var.arg_user_id, tonumber(var.arg_count), tonumber(var.arg_cursor)
  if not (owner and count and cursor) then return ngx.exit(400) end
  local key, below = "followers:" .. owner, cursor - 1

  local client = redis:new()
  local connected, problem = client:connect("127.0.0.1", port, pool)
  if not connected then return fail(problem) end
  client:init_pipeline(4)
  client:zrevrangebyscore(key, below, "-inf", "LIMIT", 0, count)
  -- Only the page's last entry needs its score. The one after it shows that there is more.
  client:zrevrangebyscore(key, below, "-inf", "WITHSCORES", "LIMIT", count - 1, 2)
  client:zcount(key, cursor, "+inf")
  client:zcard(key)
  local replies, failure = client:commit_pipeline()
  if not replies then return fail(failure) end
  client:set_keepalive(0)

  local edge = replies[2]
  local older = edge[3] and edge[2] or "0"
  local newer = replies[3] > 0 and -below or "0"
  local ids = concat(replies[1], ",")
  local rest = '],"next_cursor":' .. older .. ',"next_cursor_str":"' .. older
    .. '","previous_cursor":' .. newer .. ',"previous_cursor_str":"' .. newer
    .. '","total_count":' .. replies[4] .. "}"
  ngx.header.content_length = #'{"ids":[' + #ids + #rest
  ngx.print('{"ids":[', ids, rest)
end
