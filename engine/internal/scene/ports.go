package scene

import (
	"github.com/hotbay-engine/hotbay/engine/internal/saved"
	"github.com/hotbay-engine/hotbay/engine/internal/seat"
)

type (
	Identity     = seat.Identity
	Output       = seat.Output
	Link         = seat.Link
	OwnerID      = saved.OwnerID
	Row          = saved.Row
	Batch        = saved.Batch
	Store        = saved.Store
	Post         = saved.Post
	WaitingPosts = saved.WaitingPosts
)

var (
	PlayerOwner  = saved.PlayerOwner
	SceneOwner   = saved.SceneOwner
	AttributeRow = saved.AttributeRow
	readPost     = saved.ReadPost
	Schemas      = saved.Schemas
	Attributes   = saved.Attributes
)
