package sdk

import "github.com/hotbay-engine/hotbay/sdk/abi"

// A Scene is where a copy runs. It never changes, and its slices must not be written to.
type Scene struct {
	Name string
	// Template and Params are set in an instance.
	Template string
	Params   []byte
	Mirror   bool
	Realm    string
	TimeZone string
	TickRate int
	// Maps are this scene's. RealmMaps are those of all permanent scenes.
	Maps, RealmMaps []string
	// RealmScenes are the permanent scenes, which notices and posts can name. A mirror has none.
	RealmScenes []string
}

// Scene describes the scene.
func (tx *Tx) Scene() Scene {
	if tx.scene == nil {
		tx.begins(abi.OpScene)
		r, _ := tx.ask()
		tx.scene = &Scene{r.Text(), r.Text(), []byte(r.Text()), r.Bool(), r.Text(), r.Text(), int(r.U32()), readTexts(&r), readTexts(&r), readTexts(&r)}
	}
	return *tx.scene
}

func readTexts(r *abi.Reader) []string {
	texts := make([]string, r.Count(4))
	for i := range texts {
		texts[i] = r.Text()
	}
	return texts
}
