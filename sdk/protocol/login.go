package protocol

// Version numbers the protocol of docs/protocol.md. It is not sent, and stays as the protocol
// gains keys, frames and records, since a peer skips those that it does not know.
const Version = 1

// LoginRequest is the JSON body of POST /login. It carries one kind of proof:
// Guest, Name and Password, Device, JWT, LoginToken or Handover.
type LoginRequest struct {
	// Build is the client's build number, which the realm may refuse.
	Build int `json:"build"`
	// Meshes says that the client knows the records of navigation meshes. The clients set it themselves.
	Meshes bool `json:"meshes,omitempty"`

	Guest    string `json:"guest,omitempty"`
	Name     string `json:"name,omitempty"`
	Password string `json:"password,omitempty"`
	// Register makes the account of Name and Password, which must not exist.
	Register bool   `json:"register,omitempty"`
	Device   string `json:"device,omitempty"`
	JWT      string `json:"jwt,omitempty"`
	Handover string `json:"handover,omitempty"`
	// LoginToken is from an earlier login that had Remember set.
	LoginToken string `json:"login_token,omitempty"`

	// Remember asks for a login token, and QueueTicket is that of the last refusal. The clients set both themselves.
	Remember    bool   `json:"remember,omitempty"`
	QueueTicket string `json:"queue_ticket,omitempty"`

	// Player names which of the account's players to play, and makes it if it is
	// new. Empty means the one played last, or a first one.
	Player string `json:"player,omitempty"`

	// URL is the server's as the client reaches it, which a hand-over to the same server then names.
	// The clients set it themselves.
	URL string `json:"url,omitempty"`
}

// LoginError is the JSON body of a refused login.
type LoginError struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	// RetryAfterMS is set when the same request may succeed later.
	RetryAfterMS int `json:"retry_after_ms,omitempty"`
	// QueuePlace counts from 1 for a login that waits for room. It keeps its place by asking again, best with QueueTicket.
	QueuePlace  int    `json:"queue_place,omitempty"`
	QueueTicket string `json:"queue_ticket,omitempty"`
}

func (e *LoginError) Error() string { return e.Message }

// The codes of a LoginError.
const (
	LoginBadRequest     = "bad_request"
	LoginBadBuild       = "bad_build"
	LoginBadCredentials = "bad_credentials"
	LoginBadName        = "bad_name"
	LoginNameTaken      = "name_taken"
	LoginDisabled       = "disabled" // the realm does not take this kind of proof
	LoginBanned         = "banned"
	LoginVetoed         = "vetoed"
	LoginRateLimited    = "rate_limited"
	LoginFull           = "full"
	LoginAway           = "away" // the player is still lent to a mirror
	LoginUnavailable    = "unavailable"
)

// LoginReply is the JSON body of an accepted login.
type LoginReply struct {
	Session uint32 `json:"session"`
	// Token opens the session's first link within ConnectMS, and its later links.
	Token []byte `json:"token"`
	// ClientKey seals the client's datagrams, and ServerKey the server's.
	ClientKey []byte `json:"client_key"`
	ServerKey []byte `json:"server_key"`
	// KCP is a UDP host and port. An empty host means that of the login's URL.
	KCP string `json:"kcp"`

	// Player is a decimal string in JSON, because not every parser holds 64 bits.
	Player uint64 `json:"player,string"`
	Name   string `json:"name"`
	// LoginToken logs the same player in again, also after a restart.
	LoginToken string `json:"login_token,omitempty"`

	ConnectMS   int `json:"connect_ms"`
	HeartbeatMS int `json:"heartbeat_ms"`
	ResumeMS    int `json:"resume_ms"`
	MessageRate int `json:"message_rate"`

	// These are set in a realm of several nodes. URL, if given, leads to the session's own node, for its WebSocket and its
	// maps. After FailoverMS of silence, a client sends a SessionQuery.
	URL        string `json:"url,omitempty"`
	Node       string `json:"node,omitempty"`
	FailoverMS int    `json:"failover_ms,omitempty"`
}
