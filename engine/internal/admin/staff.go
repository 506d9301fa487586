package admin

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

const (
	// staffFile is in the data folder and not in the database, so that tokens can be
	// revoked while that is down, and so that restoring a backup brings none back.
	staffFile    = "operators.json"
	maxOperators = 256
)

var (
	operatorName = regexp.MustCompile(`^[\pL\pN][\pL\pM\pN._@-]*$`)
	// reservedNames already stand for someone in the audit.
	reservedNames = []string{"operator", "viewer", "folder", "faults"}
)

// A Member is whoever holds a token: a named operator, or one of the two roles.
type Member struct {
	Name    string    `json:"name"`
	Scopes  Scope     `json:"scopes"`
	Added   time.Time `json:"added,omitzero"`
	AddedBy string    `json:"added_by,omitempty"`
}

// A holder is a member with what recognises their token. It does not change.
type holder struct {
	Member
	// Hash needs no salt or stretching, since the token is random.
	Hash string `json:"token_sha256"`
	// life ends when the token is revoked.
	life context.Context
	end  context.CancelFunc
}

func newHolder(m Member, hash string) *holder {
	h := &holder{Member: m, Hash: hash}
	h.life, h.end = context.WithCancel(context.Background())
	return h
}

func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Staff holds everyone who has a token. It is safe for concurrent use.
type Staff struct {
	// save keeps the named operators, as JSON. It may be nil. toFile is the first, with which a node keeps a copy.
	save, toFile func([]byte) error
	roles        []*holder

	mu    sync.RWMutex
	named []*holder
}

func openStaff(dir string, tokens map[Role]string) (*Staff, error) {
	s := &Staff{roles: []*holder{
		newHolder(Member{Name: Operator.String(), Scopes: All}, hashToken(tokens[Operator])),
		newHolder(Member{Name: Viewer.String(), Scopes: View}, hashToken(tokens[Viewer])),
	}}
	if dir == "" {
		return s, nil
	}
	path := filepath.Join(dir, staffFile)
	s.save = func(data []byte) error { return writePrivate(path, string(data)) }
	s.toFile = s.save
	data, err := os.ReadFile(path)
	if err == nil {
		err = s.Load(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w; mend it, or delete it and add the operators again", path, err)
	}
	return s, nil
}

// Load replaces the named operators with those that were saved, and ends the requests of any who are missing.
func (s *Staff) Load(data []byte) error {
	var kept []holder
	if err := json.Unmarshal(data, &kept); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var named []*holder
	for _, h := range kept {
		if i := slices.IndexFunc(s.named, func(old *holder) bool { return old.Hash == h.Hash }); i >= 0 {
			named, s.named = append(named, s.named[i]), slices.Delete(s.named, i, i+1)
		} else {
			named = append(named, newHolder(h.Member, h.Hash))
		}
	}
	for _, revoked := range s.named {
		revoked.end()
	}
	s.named = named
	return nil
}

// Follow is Load for what the database holds. The file gets a copy, from which the realm goes on after a restore.
func (s *Staff) Follow(data []byte) error {
	if err := s.Load(data); err != nil || s.toFile == nil {
		return err
	}
	return s.toFile(data)
}

// SaveWith has the operators kept by save in place of the file. With now, the present ones are kept at once, if there are any.
func (s *Staff) SaveWith(save func([]byte) error, now bool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.save = save
	if !now || len(s.named) == 0 {
		return nil
	}
	return s.replace(s.named)
}

// find compares digests, so that the time taken tells nothing of a token, not even its length. It gives nil for a stranger.
func (s *Staff) find(r *http.Request) *holder {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	hash := hashToken(token)
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, h := range slices.Concat(s.roles, s.named) {
		if h.Hash == hash {
			return h
		}
	}
	return nil
}

// List returns the named operators, oldest first.
func (s *Staff) List() []Member {
	s.mu.RLock()
	defer s.mu.RUnlock()
	members := []Member{}
	for _, h := range s.named {
		members = append(members, h.Member)
	}
	return members
}

// Add makes an operator with no more scopes than by has, and returns their token, which is not kept.
func (s *Staff) Add(by Member, name string, scopes Scope) (_ Member, token string, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case !operatorName.MatchString(name) || utf8.RuneCountInString(name) > 64:
		return Member{}, "", Errorf(http.StatusBadRequest, "%.80q cannot be an operator's name; use up to 64 letters, digits and . _ @ -", name)
	case scopes == 0:
		return Member{}, "", Errorf(http.StatusBadRequest, "no scope is given; choose among %s, or all", All)
	case !by.Scopes.Has(scopes):
		return Member{}, "", Errorf(http.StatusForbidden, "%s cannot give scopes that they lack: %s", by.Name, scopes&^by.Scopes)
	case s.index(name) >= 0 || slices.Contains(reservedNames, strings.ToLower(name)):
		return Member{}, "", Errorf(http.StatusConflict, "the name %s is taken; choose another, or revoke that operator first", name)
	case len(s.named) >= maxOperators:
		return Member{}, "", Errorf(http.StatusConflict, "there are %d operators, which is the limit; revoke one", maxOperators)
	}
	token = rand.Text()
	h := newHolder(Member{name, scopes, time.Now().UTC(), by.Name}, hashToken(token))
	if err := s.replace(append(slices.Clone(s.named), h)); err != nil {
		return Member{}, "", err
	}
	return h.Member, token, nil
}

// Revoke removes an operator who has no more scopes than by, and ends their requests.
func (s *Staff) Revoke(by Member, name string) (Member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := s.index(name)
	if i < 0 {
		return Member{}, Errorf(http.StatusNotFound, "there is no named operator %.80q; see `hotbay operator list`", name)
	}
	h := s.named[i]
	if !by.Scopes.Has(h.Scopes) {
		return Member{}, Errorf(http.StatusForbidden, "%s cannot revoke %s, who has scopes that they lack: %s", by.Name, h.Name, h.Scopes&^by.Scopes)
	}
	if err := s.replace(slices.Delete(slices.Clone(s.named), i, i+1)); err != nil {
		return Member{}, err
	}
	h.end()
	return h.Member, nil
}

func (s *Staff) index(name string) int {
	return slices.IndexFunc(s.named, func(h *holder) bool { return strings.EqualFold(h.Name, name) })
}

// replace takes effect only once it is saved.
func (s *Staff) replace(named []*holder) error {
	if s.save != nil {
		data, err := json.MarshalIndent(named, "", "  ")
		if err == nil {
			err = s.save(data)
		}
		if err != nil {
			return fmt.Errorf("nothing has changed, since the operators cannot be saved: %w", err)
		}
	}
	s.named = named
	return nil
}
