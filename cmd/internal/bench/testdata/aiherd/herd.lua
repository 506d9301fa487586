-- The behaviour of main.go, in Lua.

local function patrol(npc, corner)
  local home_x, home_y = npc:home()
  local x, y = npc:around(home_x, home_y, 2.5, corner * math.pi / 2)
  if npc:move(x, y, 0.5) == "failed" then npc:sleep(0.5) end
end

local function chase(npc)
  npc:sense{radius = 8, kinds = "npc", limit = 4, attributes = {"hp"}}
  local caught
  for corner = 0, math.huge do
    local prey
    for _, other in ipairs(npc:near()) do
      if other.id ~= caught and other.type == "sheep" and other.attributes.hp > 0 and npc:distance(other.x, other.y) > 2 then
        prey = other.id
        break
      end
    end
    npc:set_target(prey)
    if not prey then
      patrol(npc, corner)
    elseif npc:follow(prey, 1, 0.5) ~= "timed_out" then
      caught = prey
    end
  end
end

return function(npc)
  if npc:type() == "wolf" then chase(npc) end
  for corner = math.floor(npc:random() * 4), math.huge do patrol(npc, corner) end
end
