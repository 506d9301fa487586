package attr

import (
	"slices"

	"github.com/hotbay-engine/hotbay/engine/internal/entity"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// News is what clients have yet to be told of one entity's attributes.
type News struct {
	// Shown holds the entries whose Shown has changed.
	Shown []*Entry
	// Retracted holds entries without values, for the Audience that may no longer see them.
	Retracted []Entry
}

// Empty reports that there is nothing to tell.
func (n *News) Empty() bool { return len(n.Shown)+len(n.Retracted) == 0 }

// Public reports that some of it is for all who see the entity.
func (n *News) Public() bool {
	return slices.ContainsFunc(n.Shown, func(e *Entry) bool { return e.Audience == abi.Public })
}

// TellOwner visits the entries that the entity's own client has yet to be told, each once.
func (n *News) TellOwner(tell func(*Entry)) {
	for _, e := range n.Shown {
		if !e.told && e.Audience != abi.Server {
			e.told = true
			tell(e)
		}
	}
}

// A heldValue is shown once a batch is safe.
type heldValue struct {
	wait   uint64
	entity entity.Ref
	entry  *Entry
	value  abi.Value
}

// Changed lists the entities that have news.
func (t *Table) Changed() []entity.Slot { return t.changed }

// News returns an entity's, until ClearNews.
func (t *Table) News(slot entity.Slot) *News { return &t.sets.At(slot).news }

// ClearNews says that clients have been told.
func (t *Table) ClearNews() {
	for _, slot := range t.changed {
		news := t.News(slot)
		for _, e := range news.Shown {
			e.listed, e.told = false, false
		}
		*news = News{Shown: slices.Delete(news.Shown, 0, len(news.Shown))}
	}
	t.changed = t.changed[:0]
}

func (t *Table) addNews(slot entity.Slot) *News {
	news := t.News(slot)
	if news.Empty() {
		t.changed = append(t.changed, slot)
	}
	return news
}

// Release shows the values that the store has made safe.
func (t *Table) Release() {
	t.held = slices.DeleteFunc(t.held, func(h heldValue) bool {
		if !t.entities.Holds(h.entity) {
			return true
		}
		safe := h.wait <= t.gate.Committed()
		if safe {
			t.reveal(h.entity.Slot, h.entry, h.value)
		}
		return safe
	})
}

// show tells clients an entry's new value, once that is safe.
func (t *Table) show(slot entity.Slot, e *Entry) {
	switch {
	case e.Stamp <= t.gate.Committed():
		t.reveal(slot, e, e.Value)
	case e.Audience != abi.Server || e.Deleted():
		t.held = append(t.held, heldValue{e.Stamp, t.entities.Ref(slot), e, e.Value})
	}
}

// showAfresh is show for an entity that nobody has seen yet.
func (t *Table) showAfresh(slot entity.Slot, e *Entry) {
	if e.Stamp > t.gate.Committed() {
		t.show(slot, e)
	} else {
		e.Shown = e.Value
	}
	if e.Audience == abi.Server {
		e.Shown = abi.Value{}
	}
}

func (t *Table) reveal(slot entity.Slot, e *Entry, v abi.Value) {
	if e.Audience != abi.Server && e.Shown != v {
		t.preserve(t.sets.At(slot), e)
		e.Shown, e.told = v, false
		if !e.listed {
			e.listed = true
			news := t.addNews(slot)
			news.Shown = append(news.Shown, e)
		}
	}
	t.prune(slot, e)
}

// retract takes an entry's value back from the audience that it had.
func (t *Table) retract(slot entity.Slot, e *Entry, had abi.Audience) {
	if e.Shown.Kind != abi.None && had != abi.Server {
		news := t.addNews(slot)
		news.Retracted = append(news.Retracted, Entry{Key: e.Key, Audience: had})
	}
	e.Shown = abi.Value{}
}
