-- A home page of whole posts in three round trips. redis-screens.js has the keys.
-- Stored JSON is joined as text, which is quicker than decoding it, and keeps the ids exact.
local redis = require "nginx.redis"
local new_table = require "table.new"

local ngx, assert, unpack, concat = ngx, assert, unpack, table.concat
local find, sub, null = string.find, string.sub, ngx.null

-- Plain searches, since LuaJIT does not compile patterns.
local function read_post(id, stored)
  local first = find(stored, " ", 1, true)
  local second = find(stored, " ", first + 1, true)
  local third = find(stored, " ", second + 1, true)
  return {
    id = id,
    author = sub(stored, 1, first - 1),
    original = second > first + 1 and sub(stored, first + 1, second - 1),
    source = sub(stored, second + 1, third - 1),
    json = sub(stored, third + 1),
  }
end

local function read_posts(client, reader)
  local ids = assert(client:zrevrange("home:" .. reader, 0, 19))
  local posts = new_table(#ids, 0)
  if #ids == 0 then return posts end
  for i = 1, #ids do posts[i] = "post:" .. ids[i] end
  local stored = assert(client:mget(unpack(posts)))
  for i = 1, #ids do posts[i] = read_post(ids[i], stored[i]) end
  return posts
end

-- Leaves in each post the places of its values in the first reply.
local function read_rest(client, reader, posts)
  local keys, places, count, subjects = new_table(100, 0), new_table(0, 100), 0, new_table(20, 0)
  local function want(key)
    if not places[key] then
      count = count + 1
      keys[count], places[key] = key, count
    end
    return places[key]
  end
  for i = 1, #posts do
    local post = posts[i]
    local original = post.original
    subjects[i] = original or post.id
    post.user, post.replies = want("user:" .. post.author), want("replies:" .. post.id)
    post.likes, post.reposts = want("likes:" .. subjects[i]), want("reposts:" .. subjects[i])
    if original then
      post.inner = {
        post = want("post:" .. original),
        user = want("user:" .. post.source),
        replies = want("replies:" .. original),
      }
    end
  end
  client:init_pipeline(3)
  client:mget(unpack(keys))
  client:smismember("liked:" .. reader, unpack(subjects))
  client:smismember("reposted:" .. reader, unpack(subjects))
  return unpack(assert(client:commit_pipeline()))
end

local function counter(value) return value == null and "0" or value end

local function render(posts, values, liked, reposted)
  local out = new_table(#posts, 0)
  for i = 1, #posts do
    local post = posts[i]
    local shared = ',"favorite_count":' .. counter(values[post.likes])
      .. ',"retweet_count":' .. counter(values[post.reposts])
      .. (liked[i] == 1 and ',"favorited":true' or ',"favorited":false')
      .. (reposted[i] == 1 and ',"retweeted":true' or ',"retweeted":false')
    local inner, ending = post.inner, "}"
    if inner then
      ending = ',"retweeted_status":' .. read_post(post.original, values[inner.post]).json
        .. ',"user":' .. values[inner.user] .. ',"reply_count":' .. counter(values[inner.replies])
        .. shared .. "}}"
    end
    out[i] = post.json .. ',"user":' .. values[post.user]
      .. ',"reply_count":' .. counter(values[post.replies]) .. shared .. ending
  end
  return concat(out, ",")
end

return function(port, pool)
  local reader = ngx.var.arg_reader
  if not reader then return ngx.exit(400) end
  local client = redis:new()
  assert(client:connect("127.0.0.1", port, pool))
  local posts = read_posts(client, reader)
  local body = #posts > 0 and render(posts, read_rest(client, reader, posts)) or ""
  client:set_keepalive(0)
  ngx.header.content_length = #body + 2
  ngx.print("[", body, "]")
end
