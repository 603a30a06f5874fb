-- Chooses the node for each request. haproxy.cfg loads this file, which has nothing to fill in.
--
-- HAProxy keeps no record of where the rooms are, so it has none to lose in a restart. It asks the nodes instead:
-- "GET /healthz/PATH" gives the age in milliseconds of the node's room or game at PATH, or status 404.

local BACKEND = "nodes"
local ANSWER_SECONDS = 1 -- for one node to answer
local PAUSE_MS = 250 -- before the nodes are asked again
local PATIENCE_SECONDS = 9 -- for a silent node to answer, or to be marked down

-- Returns all the servers, in the order of haproxy.cfg.
local function all_nodes()
  local nodes = {}
  for name, server in pairs(core.backends[BACKEND].servers) do
    nodes[#nodes + 1] = { name = name, id = tonumber(server.puid), server = server }
  end
  table.sort(nodes, function(a, b) return a.id < b.id end)
  return nodes
end

-- A draining node is up.
local function is_up(txn, node)
  return txn.f:srv_is_up(BACKEND .. "/" .. node.name) == 1
end

-- Returns whether the node answered, and the age of its room if it has one.
local function ask(node, path)
  local socket = core.tcp()
  socket:settimeout(ANSWER_SECONDS)
  local response = socket:connect(node.server:get_addr())
    and socket:send("GET /healthz" .. path .. " HTTP/1.1\r\nHost: relan\r\n\r\n")
    and socket:receive("*a")
    or ""
  socket:close()
  local status = tonumber(response:match("^HTTP/1%.1 (%d+) "))
  if status == 200 then
    local age = tonumber(response:match("\r\n\r\n(%d+)\n$"))
    return age ~= nil, age
  end
  -- 431 means that the path is too long for any room. After any other refusal, such as the 403 of a node that does not
  -- trust this proxy, the node might have the room.
  return status == 431 or (status == 404 and response:find("no such room", 1, true) ~= nil), nil
end

-- Returns the name of the node that has the room, if any, and whether every node that is up has answered.
-- Two nodes have a room if one was marked down for a while. The members are then in the newer room.
local function search(txn, path)
  local owner, newest, is_complete = nil, math.huge, true
  for _, node in ipairs(all_nodes()) do
    if is_up(txn, node) then
      local has_answered, age = ask(node, path)
      is_complete = is_complete and has_answered
      if age and age < newest then owner, newest = node.name, age end
    end
  end
  return owner, is_complete
end

-- Sets txn.node to the node that has the request's room or game, if any. A silent node might have the room, so no
-- other node may create it: the request waits, and at last gets txn.undecided.
core.register_action("find_node", { "http-req" }, function(txn)
  local path = txn.sf:pathq() -- with the query, by which a node recognises a member that it has kicked
  local deadline = core.now().sec + PATIENCE_SECONDS
  -- HAProxy goes on with a request whose action has failed, so the variable is set first.
  txn:set_var("txn.undecided", true)
  repeat
    local owner, is_complete = search(txn, path)
    if owner then txn:set_var("txn.node", owner) end
    if owner or is_complete then return txn:unset_var("txn.undecided") end
    core.msleep(PAUSE_MS)
  until core.now().sec >= deadline
end)

-- Sets txn.first to the first node of haproxy.cfg, and txn.first_up to the first that is up, if any.
core.register_action("find_first", { "http-req" }, function(txn)
  local nodes = all_nodes()
  txn:set_var("txn.first", nodes[1].name)
  for _, node in ipairs(nodes) do
    if is_up(txn, node) then return txn:set_var("txn.first_up", node.name) end
  end
end)

-- Unsets txn.node unless that node is up. HAProxy would otherwise pass the request to another node.
core.register_action("check_node", { "http-req" }, function(txn)
  local name = txn:get_var("txn.node")
  if not (core.backends[BACKEND].servers[name] and is_up(txn, { name = name })) then txn:unset_var("txn.node") end
end)
