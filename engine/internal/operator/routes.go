package operator

import (
	"context"
	"net/http"
	"time"

	"github.com/hotbay-engine/hotbay/engine/internal/admin"
)

// AddRoutes adds every route of the admin API. docs/admin.md has a row for each.
func (api *API) AddRoutes(s *admin.Server) {
	const file = "application/octet-stream"
	api.relay = newRelay(api.Realm.Node, s)
	s.SetRelay(api.pass)

	s.Mount(public("/{$}", "The console").Gives("text/html"), api.Console)
	s.Mount(public("/main.js", "The console's script").Gives("text/javascript"), api.Console)
	s.Mount(public("/main.css", "The console's styles").Gives("text/css"), api.Console)

	admin.Handle(s, public("/healthz", "Succeeds while the process is alive"), healthy)
	admin.Handle(s, public("/readyz", "Succeeds while the server takes players"), api.ready)
	admin.Handle(s, view("/api/status", "The state of the server"), api.status)
	admin.Handle(s, view("/openapi.json", "This description"), s.OpenAPI)
	admin.Stream(s, view("/api/logs", "The log, an entry on each line"), merged(api, api.logs, logsRequest.latest))
	timed(s, view("/api/audit", "What has been changed or tried, newest first"), api.audit)
	s.Mount(view("/metrics", "Prometheus metrics").Gives("text/plain"), api.metrics())
	admin.Write(s, private(admin.Realm, "/debug/pprof/{name}",
		"A Go profile: profile (CPU) or trace for ?seconds=, or heap, allocs, goroutine, block or mutex").Gives(file), profile)

	upload := post(admin.Modules, "/api/modules", "Load or replace modules, as one swap")
	upload.MaxBody, upload.Consumes = maxUploadBytes, "multipart/form-data"
	admin.Handle(s, upload, api.load)
	admin.Handle(s, view("/api/modules", "The loaded modules"), api.modules)
	admin.Handle(s, remove(admin.Modules, "/api/modules/{name}", "Unload a module"), api.unload)
	admin.Handle(s, post(admin.Modules, "/api/modules/{name}/rollback", "Return a module to its previous version"), api.rollback)
	admin.Handle(s, view("/api/modules/{name}/history", "What has happened to a module, newest first"), api.history)
	admin.Write(s, private(admin.Realm, "/api/modules/{name}/profile", "Where a WASM module burns its fuel during ?for=, for pprof").Gives(file), api.profileModule)
	admin.Handle(s, view("/api/canaries", "The canaries, each beside the version that it may replace"), api.canaries)
	admin.Handle(s, post(admin.Modules, "/api/modules/{name}/promote", "Run a module's canary everywhere"), api.promote)
	admin.Handle(s, view("/api/faults", "The latest faults of modules, newest first"), api.faults)
	admin.Handle(s, post(admin.Modules, "/api/debugger", "Swap in a process that runs under a debugger on the server's machine"), api.attach)

	deploy := post(admin.Modules, "/api/deploy", "Replace the modules, the settings and the maps, as one swap")
	deploy.MaxBody, deploy.Consumes = upload.MaxBody, upload.Consumes
	admin.Handle(s, deploy, api.deploy)
	admin.Handle(s, view("/api/design", "The settings and the maps that are in use"), api.documents)
	admin.Handle(s, view("/api/history", "What has happened to all modules, settings and maps, newest first"), api.wholeHistory)
	admin.Handle(s, view("/api/history/{name}", "The same for a module, hotbay.toml or map:NAME"), api.history)
	admin.Handle(s, post(admin.Modules, "/api/history/{name}/rollback", "Return any of those to its previous version"), api.rollback)

	timed(s, view("/api/scenes", "The open scenes with their counters"), api.scenes)
	timed(s, view("/api/scenes/{name}/timing", "How long a scene's latest ticks and swaps took"), api.timing)
	timed(s, view("/api/scenes/{name}/maps/{map}", "One of a scene's maps, with its zones"), api.terrain)
	timed(s, view("/api/scenes/{name}/entities", "Where a scene's entities are, and their paths; players first"), api.entities)
	timed(s, view("/api/scenes/{name}/entities/{id}", "An entity's attributes and AI state, or for 0 the scene's own store"), api.entity)

	timed(s, view("/api/messages", "Each ID's subscribers, and what it has cost in all scenes since the server started"), api.messages)
	timed(s, post(admin.Modules, "/api/messages", "Send a message by hand"), api.send)
	admin.Stream(s, view("/api/trace", "Follow the messages and events of a player, of an ID, or of both"), merged(api, api.trace, nil))

	timed(s, view("/api/players", "The players who are online, or any that a search finds"), api.players)
	timed(s, view("/api/players/{player}", "A player, by name or ID, online or not"), api.show)
	timed(s, post(admin.Economy, "/api/players/{player}/attributes", "Set, delete or add to an attribute of a player, online or not"), api.set)
	timed(s, post(admin.Players, "/api/players/{player}/move", "Put a player at a scene's start, online or not"), api.move)
	patient(s, post(admin.Economy, "/api/players/{player}/restore", "Put a player back as they were at a moment, or preview that"), api.restore)
	timed(s, view("/api/players/{player}/export", "All that a player has"), api.export)
	whole := post(admin.Economy, "/api/players/{player}/import", "Make a player as an export has them, or compare the two")
	whole.MaxBody = maxImportBytes
	timed(s, whole, api.importPlayer)
	timed(s, view("/api/roster", "A page of all players, by ID"), api.roster)
	timed(s, post(admin.Players, "/api/players/{player}/kick", "End a player's session"), api.kick)
	timed(s, view("/api/bans", "The bans in force, newest first"), api.bans)
	timed(s, post(admin.Players, "/api/bans", "Ban an account or an address, and end the sessions that the ban covers"), api.ban)
	timed(s, remove(admin.Players, "/api/bans", "Lift a ban"), api.unban)

	timed(s, view("/api/accounts/{player}", "A player's account: its ways to log in, and its players"), api.account)
	patient(s, view("/api/accounts/{player}/export", "All that is kept of a player's account"), api.exportAccount)
	timed(s, post(admin.Accounts, "/api/accounts/{player}/reset", "Give an account a new password, and log it out"), api.resetPassword)
	timed(s, post(admin.Accounts, "/api/accounts/{player}/rename", "Rename a player"), api.rename)
	timed(s, post(admin.Accounts, "/api/accounts/{player}/logout", "End an account's login tokens and its session"), api.logOut)
	timed(s, remove(admin.Accounts, "/api/accounts/{player}/credentials/{id}", "Remove one of an account's ways to log in"), api.unlink)
	timed(s, remove(admin.Accounts, "/api/accounts/{player}", "Delete an account with all its players, for good"), api.deleteAccount)
	timed(s, view("/api/deletions", "The deleted accounts that are not wholly erased yet"), api.deletions)

	admin.Handle(s, view("/api/indexes", "The indexes that modules have declared, and how far each is built"), api.indexes)
	timed(s, view("/api/indexes/{name}", "A page of an index"), api.queryIndex)

	admin.Stream(s, view("/api/ledger", "The durable changes, one on each line"), api.entries)
	patient(s, view("/api/ledger/summary", "How much of each number each version has created and destroyed"), api.summary)
	admin.Stream(s, view("/api/ledger/gains", "How much of one attribute each player has gained, one on each line"), api.gains)

	posting := post(admin.Posts, "/api/posts", "Post a message to the modules of some players, or of everyone")
	posting.MaxBody = 2 * maxPostingBytes
	patient(s, posting, onLeader(api, api.post))
	admin.Handle(s, view("/api/posts", "The batches that operators have posted, newest first"), api.mailings)
	timed(s, remove(admin.Posts, "/api/posts/{id}", "Withdraw a batch, or one post that waits for a player or a scene"), api.withdraw)
	timed(s, post(admin.Posts, "/api/posts/retry", "Try the waiting posts again: those of a player, of a scene, or all"), api.retry)
	timed(s, post(admin.Grants, "/api/grants", "Post to a player or a scene exactly once, under a key of the caller's"), api.grant)

	admin.Handle(s, view("/api/commands", "The commands that modules offer"), api.commands)
	timed(s, post(admin.Commands, "/api/commands/{module}/{name}", "Run one of a module's commands"), api.command)

	admin.Handle(s, view("/api/maintenance", "The maintenance that is announced or under way"), api.maintenance)
	timed(s, post(admin.Realm, "/api/maintenance", "Announce a maintenance, from whose start on only staff may play"), onLeader(api, api.startMaintenance))
	timed(s, remove(admin.Realm, "/api/maintenance", "End a maintenance, or call it off"), onLeader(api, api.endMaintenance))

	admin.Handle(s, post(admin.Realm, "/api/scenes/{name}/recording", "Start a journal of a scene"), api.record)
	admin.Handle(s, remove(admin.Realm, "/api/scenes/{name}/recording", "End a scene's recording"), api.stopRecording)
	admin.Handle(s, view("/api/journals", "The journals that the server keeps, oldest first"), api.journals)
	s.Mount(private(admin.Realm, "/api/journals/{name}", "A journal's file").Gives(file), http.HandlerFunc(api.download))
	admin.Handle(s, remove(admin.Realm, "/api/journals/{name}", "Remove a journal"), api.deleteJournal)

	operators := staff{s.Staff()}
	admin.Handle(s, private(admin.Operators, "/api/operators", "The named operators, oldest first"), operators.list)
	admin.Handle(s, post(admin.Operators, "/api/operators", "Add an operator, and give their token"), onLeader(api, operators.add))
	admin.Handle(s, remove(admin.Operators, "/api/operators/{name}", "Revoke an operator's token"), onLeader(api, operators.revoke))

	admin.Handle(s, view("/api/nodes", "The realm's nodes, oldest first"), api.nodes)
	patient(s, post(admin.Realm, "/api/nodes/{name}/drain", "Move a node's scenes and players to the others"), api.drain)
	timed(s, remove(admin.Realm, "/api/nodes/{name}/drain", "Let a drained node take scenes again"), api.undrain)
	patient(s, post(admin.Realm, "/api/scenes/{name}/move", "Move a scene to another node"), api.moveScene)

	admin.Handle(s, view("/api/cluster", "List the cluster's servers and queues, and this realm's loans"), api.cluster)
	admin.Handle(s, view("/api/ai", "List the AI servers, and each scene's NPCs and workers"), api.ai)
	timed(s, view("/api/ai/npc", "Describe an NPC's behaviour and its state"), api.npc)
}

// public, view and private only show something: to anyone, to viewers too, and to those with another scope.
func public(path, summary string) admin.Route { return private(admin.Public, path, summary) }
func view(path, summary string) admin.Route   { return private(admin.View, path, summary) }

func private(scope admin.Scope, path, summary string) admin.Route {
	return admin.Route{Method: http.MethodGet, Path: path, Summary: summary, Scope: scope}
}

func post(scope admin.Scope, path, summary string) admin.Route {
	return admin.Route{Method: http.MethodPost, Path: path, Summary: summary, Scope: scope}
}

func remove(scope admin.Scope, path, summary string) admin.Route {
	return admin.Route{Method: http.MethodDelete, Path: path, Summary: summary, Scope: scope}
}

// timed is admin.Handle for a route that waits for a scene or the store.
func timed[In, Out any](s *admin.Server, route admin.Route, f func(*http.Request, In) (Out, error)) {
	within(patience, s, route, f)
}

// patient is timed for one that may read much of the database.
func patient[In, Out any](s *admin.Server, route admin.Route, f func(*http.Request, In) (Out, error)) {
	within(longPatience, s, route, f)
}

func within[In, Out any](limit time.Duration, s *admin.Server, route admin.Route, f func(*http.Request, In) (Out, error)) {
	admin.Handle(s, route, func(r *http.Request, in In) (Out, error) {
		ctx, cancel := context.WithTimeout(r.Context(), limit)
		defer cancel()
		out, err := f(r.WithContext(ctx), in)
		return out, classify(err)
	})
}
