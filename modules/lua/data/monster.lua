-- A monster of five states, the same as modules/monster in Go.
-- Give a spawn zone the property behaviour = "monster.lua" to use it.

local SIGHT, EARSHOT, BEAT, LEASH = 6, 12, 3, 16 -- cells

local function alive(other)
  return other and (other.attributes.hp or 0) > 0
end

-- The nearest living player in sight, or nil. A monster that cannot fight has none.
local function prey(npc)
  for _, other in ipairs(npc:near()) do
    if alive(other) and npc:get("hp") then return other.id end
  end
end

local function pursue(npc, within, next_state)
  while true do
    local target = npc:target()
    if not alive(target) or npc:distance(npc:home()) > LEASH then return "home" end
    local outcome = npc:follow(target.id, within, 1)
    if outcome == "arrived" then return next_state end
    if outcome == "failed" then return "home" end
  end
end

local states = {}

function states.patrol(npc)
  npc:interrupt_if(function() return npc:has_mail() or prey(npc) end)
  local home_x, home_y = npc:home()
  local corner = math.floor(npc:random() * 4)
  while true do
    corner = corner + 1
    local x, y = npc:around(home_x, home_y, BEAT, corner * math.pi / 2)
    npc:move(x, y, 10)
    npc:sleep(1 + npc:random())
    local enemy, letter = prey(npc), npc:receive(0) or {}
    if letter.id == messages.Struck then
      enemy = letter.fields.attacker
    elseif letter.id == messages.Help and not enemy then
      npc:set_target(letter.fields.enemy)
      return "help"
    end
    if enemy then
      npc:set_target(enemy)
      npc:tell_group(EARSHOT, messages.Help, {enemy = enemy})
      return "chase"
    end
  end
end

function states.help(npc)
  return pursue(npc, SIGHT, "chase")
end

function states.chase(npc)
  return pursue(npc, (npc:get("reach") or 0) * 0.8, "attack")
end

function states.attack(npc)
  while true do
    local target = npc:target()
    if not alive(target) then return "home" end
    npc:face(target.x, target.y)
    if npc:ask(messages.Attack, {target = target.id}, 1) then
      npc:sleep((npc:get("cooldown_ms") or 0) / 1000)
    elseif npc:distance(target.x, target.y) > (npc:get("reach") or 0) then
      return "chase"
    elseif npc:follow(target.id, 0.5, 1) == "failed" then -- a corner may be in the way
      return "home"
    else
      npc:sleep(0.25)
    end
  end
end

function states.home(npc)
  npc:set_target(nil)
  local x, y = npc:home()
  npc:move(x, y, 30, npc:home_height())
  npc:sleep(1)
  while npc:receive(0) do end
  return "patrol"
end

return function(npc)
  npc:sense{radius = SIGHT, attributes = {"hp"}}
  npc:run(states, "patrol")
end
