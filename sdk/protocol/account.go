package protocol

// The actions of POST /account/ACTION. All but export, logout and delete answer with an Account.
const (
	AccountShow     = "show"
	AccountLink     = "link"
	AccountUnlink   = "unlink"
	AccountPassword = "password"
	AccountRename   = "rename"
	AccountExport   = "export"
	AccountLogout   = "logout"
	AccountDelete   = "delete"
)

// AccountRequest is the JSON body of those.
type AccountRequest struct {
	// LoginToken says who asks. The clients set it themselves.
	LoginToken string `json:"login_token"`
	// CurrentPassword is for link, unlink, password and delete, if the account has a password.
	CurrentPassword string `json:"current_password,omitempty"`

	// Link takes Name and Password, Device or JWT. Password takes Password, and rename takes Name.
	Name     string `json:"name,omitempty"`
	Password string `json:"password,omitempty"`
	Device   string `json:"device,omitempty"`
	JWT      string `json:"jwt,omitempty"`
	// Credential is the ID of the one to unlink.
	Credential string `json:"credential,omitempty"`
	// Everywhere makes logout revoke all of the account's tokens.
	Everywhere bool `json:"everywhere,omitempty"`
}

// An Account is a player's ways to log in, and the players that share them.
type Account struct {
	ID          uint64          `json:"id,string"`
	Guest       bool            `json:"guest"`
	Credentials []Credential    `json:"credentials"`
	Players     []AccountPlayer `json:"players"`
}

// A Credential is one way to log in.
type Credential struct {
	ID string `json:"id"`
	// Kind is guest, password, device, jwt, or "jwt:" and the name of an issuer.
	Kind string `json:"kind"`
	// Name is the name to log in with, or a token's subject.
	Name string `json:"name,omitempty"`
}

// An AccountPlayer is one of an account's players.
type AccountPlayer struct {
	ID   uint64 `json:"id,string"`
	Name string `json:"name"`
}

// LoginOptions is the answer to GET /login: what a login form should offer.
type LoginOptions struct {
	Guests            bool     `json:"guests"`
	Registration      bool     `json:"registration"`
	Devices           bool     `json:"devices"`
	Renaming          bool     `json:"renaming"`
	MinPasswordLength int      `json:"min_password_length"`
	Issuers           []string `json:"issuers"`
}

// SessionQuery is the JSON body of POST /session, by which a client that hears nothing asks whether its session is lost.
// Status 410 says that it is.
type SessionQuery struct {
	Token []byte `json:"token"`
	// Node is that of the login's reply.
	Node string `json:"node,omitempty"`
}
