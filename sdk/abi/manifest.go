package abi

// Role is the kind of work that a copy of a module is started for.
type Role uint8

// The roles. RoleDescribe is a copy that is started only to read its manifest.
const (
	RoleDescribe Role = iota
	RoleScene
	RoleBehaviour
	RoleRule
	RoleService
)

// Senders is the set of those who may send a subscribed ID.
type Senders uint8

// The senders.
const (
	FromClients Senders = 1 << iota
	FromModules
	FromReturns // the module's own posts, when they are refused
	FromLatest  // clients' latest-wins messages
)

// Audience says who is told an attribute.
type Audience uint8

// The audiences.
const (
	Server Audience = iota
	Owner
	Public
)

// Keeping says how an attribute is saved.
type Keeping uint8

// The keepings.
const (
	Durable Keeping = iota
	Lazy
	Unsaved
)

// MaxSchema bounds a migration, which is one call for each step and player.
const MaxSchema = 1000

// A Manifest is all that a module says of itself when it is set up.
type Manifest struct {
	Name, Version string
	// Schema numbers the layout of the module's saved data. The module can
	// migrate that data up from 0, and down as far as DownTo.
	Schema, DownTo uint32
	Subscriptions  []Subscription
	Attributes     []Attribute
	Provides       []Provision
	Indexes        []Index
	Commands       []Command
	// Descriptors is the FileDescriptorSet of the .proto files that the module was built with, if any.
	Descriptors string
}

// A Subscription asks for the messages, or the engine events, of one ID.
type Subscription struct {
	ID       uint16
	Senders  Senders
	Priority int32 // higher runs first
	OnMirror bool
}

// An Attribute is a declaration.
type Attribute struct {
	Name     string
	Audience Audience
	Keeping  Keeping
}

// An Index is a declaration of one, which sdk.Index explains.
type Index struct {
	Name          string
	Attribute     string
	Scene, Prefix string
	Type          string
	By            []string
}

// The fields of an index that are no message's, and the type of values that are JSON objects.
const (
	ByValue = "$value"
	ByKey   = "$key"
	JSON    = "$json"
)

// AccountAttribute is the map attribute of a player that holds the attributes of their account.
const AccountAttribute = "$account"

// A Command is something that operators can have a module do.
type Command struct {
	Name, Help string
	// Scene is where it runs unless it is about a player. Empty is the realm's first.
	Scene      string
	Parameters []Parameter
}

// A Parameter is one of a command's. Its Type is int, float, text, bool or json.
type Parameter struct{ Name, Type, Help string }

// A Provision is a behaviour, a match rule or a service that a module offers.
type Provision struct {
	Role     Role
	Name     string
	WindowMS uint32 // how long a match rule gathers tickets before a round
	Fresh    bool   // whether a match rule gets a new copy for each round
}

// Write appends the manifest's records.
func (m *Manifest) Write(w *Writer) {
	w.Begin(OpModule).Text(m.Name).Text(m.Version).U32(m.Schema).U32(m.DownTo)
	for _, s := range m.Subscriptions {
		w.Begin(OpSubscribe).U16(s.ID).U8(uint8(s.Senders)).I32(s.Priority).Bool(s.OnMirror)
	}
	for _, a := range m.Attributes {
		w.Begin(OpDeclare).Text(a.Name).U8(uint8(a.Audience)).U8(uint8(a.Keeping))
	}
	for _, p := range m.Provides {
		w.Begin(OpProvide).U8(uint8(p.Role)).Text(p.Name).U32(p.WindowMS).Bool(p.Fresh)
	}
	for _, i := range m.Indexes {
		w.Begin(OpIndex).Text(i.Name).Text(i.Attribute).Text(i.Scene).Text(i.Prefix).Text(i.Type).U32(uint32(len(i.By)))
		for _, field := range i.By {
			w.Text(field)
		}
	}
	for _, c := range m.Commands {
		w.Begin(OpCommand).Text(c.Name).Text(c.Help).Text(c.Scene).U32(uint32(len(c.Parameters)))
		for _, p := range c.Parameters {
			w.Text(p.Name).Text(p.Type).Text(p.Help)
		}
	}
	if m.Descriptors != "" {
		w.Begin(OpDescriptors).Text(m.Descriptors)
	}
}

// Read adds the reader's current record to the manifest, and reports whether it belongs to one.
func (m *Manifest) Read(r *Reader) bool {
	switch r.Op() {
	case OpModule:
		m.Name, m.Version, m.Schema, m.DownTo = r.Text(), r.Text(), r.U32(), r.U32()
	case OpSubscribe:
		m.Subscriptions = append(m.Subscriptions, Subscription{r.U16(), Senders(r.U8()), r.I32(), r.Bool()})
	case OpDeclare:
		m.Attributes = append(m.Attributes, Attribute{r.Text(), Audience(r.U8()), Keeping(r.U8())})
	case OpProvide:
		m.Provides = append(m.Provides, Provision{Role(r.U8()), r.Text(), r.U32(), r.Bool()})
	case OpIndex:
		i := Index{Name: r.Text(), Attribute: r.Text(), Scene: r.Text(), Prefix: r.Text(), Type: r.Text()}
		for range r.Count(4) {
			i.By = append(i.By, r.Text())
		}
		m.Indexes = append(m.Indexes, i)
	case OpCommand:
		c := Command{Name: r.Text(), Help: r.Text(), Scene: r.Text()}
		for range r.Count(12) {
			c.Parameters = append(c.Parameters, Parameter{r.Text(), r.Text(), r.Text()})
		}
		m.Commands = append(m.Commands, c)
	case OpDescriptors:
		m.Descriptors += string(r.Bytes())
	default:
		return false
	}
	return true
}
