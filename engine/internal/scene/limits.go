package scene

import "time"

// The fixed limits of a scene. docs/limits.md says what happens past each.
const (
	// Past a backlog of notices, each KiB of which counts as one more, their senders are refused.
	// There is room for maxOutgoing more that are on their way by then.
	sceneBacklog     = 16_384
	playerBacklog    = 4096
	maxOutgoing      = 65_536 // sends to other scenes that wait for a commit
	maxWaitingEvents = 65_536 // engine events that wait for a module or the store
	maxCascade       = 16     // events that cause events, in one tick
	runsPerCheck     = 256    // timers, and events, that run however late the tick is
	maxStranded      = 10_000 // the weight, as of notices, of a sender's posts that have nowhere to go
	maxPostsPerTick  = 256    // for one receiver

	maxLogBytes   = 4096
	logsPerSecond = 100 // module lines that one scene prints

	maxCallDepth = 8
	// A transaction with more than freeCalls calls between modules may take maxTxTime in modules.
	freeCalls = 4
	maxTxTime = 200 * time.Millisecond

	// restartPatience is how long a client's message waits for a faulted copy's replacement.
	restartPatience = 5 * time.Second
	// retryEvery is how often posts and timers that could not run are tried again.
	// Those that have made a module fault wait for a swap, or for retryFaultyEvery.
	retryEvery       = 30 * time.Second
	retryFaultyEvery = 10 * time.Minute
	// dropLogEvery is how often the log tells of what was dropped.
	dropLogEvery = 10 * time.Second
)
