package protocol

// MaintenanceID is the ID of the one message that the engine itself sends to clients. Its payload is a Maintenance, as JSON.
const MaintenanceID uint16 = 200

// Maintenance announces that the realm will close for all but staff, or that it will not after all.
type Maintenance struct {
	// Seconds is how long that is away. Staff are told 0 when it begins.
	Seconds int    `json:"seconds"`
	Message string `json:"message,omitempty"`
	Over    bool   `json:"over,omitempty"`
}
