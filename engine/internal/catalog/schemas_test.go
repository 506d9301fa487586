package catalog

import (
	"errors"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/hotbay-engine/hotbay/engine/internal/catalog/catalogtest"
	"github.com/hotbay-engine/hotbay/plugins"
	"github.com/hotbay-engine/hotbay/sdk/abi"
)

// described is a module whose schema has the message Cast, of ID 5000, and the plain type Bag. Each has one field, unless its name is "".
func described(name, version string, steps uint32, ofCast, ofBag string) plugins.Source {
	message := func(name, field string) *descriptorpb.DescriptorProto {
		m := &descriptorpb.DescriptorProto{Name: &name, Options: &descriptorpb.MessageOptions{}}
		if field != "" {
			m.Field = []*descriptorpb.FieldDescriptorProto{{Name: &field, Number: proto.Int32(1), Type: descriptorpb.FieldDescriptorProto_TYPE_STRING.Enum()}}
		}
		return m
	}
	cast := message("Cast", ofCast)
	cast.Options.ProtoReflect().SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 57700, protowire.VarintType), 5000))
	file := &descriptorpb.FileDescriptorProto{Name: proto.String("game.proto"), MessageType: []*descriptorpb.DescriptorProto{cast, message("Bag", ofBag)}}
	set, _ := proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{file}})
	return catalogtest.Source(abi.Manifest{Name: name, Version: version, Schema: steps, Descriptors: string(set)})
}

func (r *rig) breaks(field string, sources ...plugins.Source) {
	r.t.Helper()
	if _, err := r.Load(r.t.Context(), sources...); !errors.Is(err, ErrBreaks) || !strings.Contains(err.Error(), field) {
		r.t.Fatalf("a break of %s gave %v", field, err)
	}
}

func TestARefusedDeployNamesItsOwnWayToForceIt(t *testing.T) {
	d := newDesk(t)
	d.load(described("a", "1", 0, "spell", ""))
	_, err := d.deploy(town, false, described("a", "2", 0, "target", ""))
	wantError(t, err, "`hotbay deploy --force`")
}

func (r *rig) shows(example string) {
	r.t.Helper()
	if m, ok := r.Schemas().ByID(5000); !ok || !strings.Contains(string(m.Example()), example) {
		r.t.Fatalf("the schema has no %s", example)
	}
}

func TestANumberIsRememberedAfterItsFieldAndItsModuleAreGone(t *testing.T) {
	r := newRig(t)
	r.load(described("a", "1", 0, "spell", "item"))
	r.load(described("a", "2", 0, "", "item"))
	r.must(r.Unload(t.Context(), "a"))
	r.restart()
	r.breaks("Cast.target", described("b", "1", 0, "target", "item"))
	r.want("")
}

func TestAForcedSchemaIsTheRealmsUntilItIsRolledBack(t *testing.T) {
	r := newRig(t)
	r.load(described("a", "1", 0, "spell", "item"), described("b", "1", 0, "spell", "item"))
	if _, err := r.Upload(t.Context(), Terms{Force: true}, described("b", "2", 0, "target", "item")); err != nil {
		t.Fatal(err)
	}
	r.restart()
	r.shows("target")
	r.load(described("a", "1", 0, "spell", "item")) // unchanged
	r.breaks("Cast.spell", described("a", "2", 0, "spell", "item"))
	r.load(described("b", "3", 0, "target", "item"))
	r.must(r.Rollback(t.Context(), "b"))
	r.must(r.Rollback(t.Context(), "b"))
	r.shows("spell")
	r.load(described("a", "2", 0, "spell", "item"))
}

func TestAMigrationCoversSavedValuesAndNoMessage(t *testing.T) {
	r := newRig(t)
	r.load(described("a", "1", 0, "spell", "item"), described("b", "1", 1, "spell", "item"))
	r.breaks("Bag.kind", described("a", "2", 0, "spell", "kind"), described("b", "2", 1, "spell", "kind"))
	r.breaks("Cast.target", described("b", "2", 2, "target", "kind"))
	r.load(described("a", "2", 0, "spell", "kind"), described("b", "2", 2, "spell", "kind"))
	r.want("a@2 b@2")
}

func TestDescriptorsThatDoNotParseAreRefused(t *testing.T) {
	_, err := newRig(t).Load(t.Context(), catalogtest.Source(abi.Manifest{Name: "a", Version: "1", Descriptors: "\xff"}))
	if err == nil || !strings.Contains(err.Error(), "its schema cannot be read") {
		t.Error(err)
	}
}
