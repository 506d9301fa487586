package main

// A choice is the quests that share a word under "choice".
type choice struct {
	quests []*quest

	// chosen is the one that the search from seenBy has met, among those that cannot be repeated.
	chosen, seenBy *quest
}

// impossible says why the quests that lead to q cannot all be done, or is "".
func (q *quest) impossible() string {
	needed := []*quest{q}
	for i := 0; i < len(needed); i++ {
		step := needed[i]
		if c := step.choice; c != nil && step.Repeat == "" {
			if c.seenBy == q {
				return "only one of [" + c.chosen.ID + "] and [" + step.ID + "] can be chosen"
			}
			c.chosen, c.seenBy = step, q
		}
		for _, before := range step.After {
			if before == q {
				return "it comes after itself, by way of [" + step.ID + "]"
			}
			if before.seenBy != q {
				before.seenBy = q
				needed = append(needed, before)
			}
		}
	}
	return ""
}
