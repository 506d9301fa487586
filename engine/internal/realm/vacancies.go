package realm

// Vacancies says how many more players the realm takes, and whether an account is online and so needs no room.
func (r *Realm) Vacancies(account uint64) (room int, online bool) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	return r.Plan().Realm.MaxPlayers - r.players.Len(), r.accounts[account] != nil
}
