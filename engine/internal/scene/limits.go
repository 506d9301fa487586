package scene

import "time"

// The fixed limits of a scene. docs/limits.md says what happens past each.
const (
	maxInbox         = 16_384  // notices waiting for one scene
	maxQueuedFrames  = 256     // a client's frames waiting for their turn
	maxQueuedBytes   = 1 << 20 // and their bytes
	maxQueuedNotices = 4096    // messages from elsewhere waiting for one player
	maxOutboxBytes   = 8 << 20 // one player's output that has not left the scene
	maxErrands       = 65_536  // sends to other scenes that wait for a commit
	maxWaitingEvents = 65_536  // engine events that wait for a module or the store
	maxCascade       = 16      // events that cause events, in one tick
	runsPerCheck     = 256     // timers, and events, that run however late the tick is
	maxPostsPerTick  = 256     // for one receiver

	maxNameBytes   = 128
	maxKeyBytes    = 512
	maxValueBytes  = 64 << 10
	maxEntityBytes = 1 << 20   // attributes and timers of one entity
	maxStoreBytes  = 256 << 20 // a scene's store and timers
	cellBytes      = 32        // what an entry counts for beside its key and value
	maxReasonBytes = 512
	maxTicketBytes = 1024
	maxLogBytes    = 4096
	logsPerSecond  = 100 // module lines that one scene prints

	maxCallDepth = 8
	// A transaction with more than freeCalls calls between modules may take maxTxTime in modules.
	freeCalls   = 4
	maxTxTime   = 200 * time.Millisecond
	timePerFuel = 10 * time.Nanosecond // the most that a unit counts for in that
	maxCalls    = 256                  // Call and Announce in one transaction
	maxRecords  = 100_000
	maxSends    = 16_384
	maxTxBytes  = 8 << 20
	maxLogs     = 1000
	maxWork     = 3_000_000 // the engine's own labour for one transaction, in steps of some 20 ns

	minSearchLimit = 40_000 // nodes that one search may take, or twice the path budget if that is more

	maxScan      = 1000
	maxScanBytes = 1 << 20
	maxFound     = 10_000
	maxRange     = 64
	maxSpeed     = 1000 // cells a second
	maxGroup     = 256  // players in one ticket or one EnterInstance

	lazyDelay = 3 * time.Second // with half a second of spreading and a second of gathering, under the promised 5
	// restartPatience is how long a client's message waits for a faulted copy's replacement.
	restartPatience = 5 * time.Second
	// retryEvery is how often posts and timers that could not run are tried again.
	retryEvery = 30 * time.Second
)
