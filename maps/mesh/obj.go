package mesh

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hotbay-engine/hotbay/internal/textfile"
)

// objIgnored are the statements that say nothing about the ground.
var objIgnored = []string{"o", "g", "s", "vt", "vn", "vp", "l", "p", "mtllib", "mg", "usemap", "maplib", "lod"}

func isOBJ(text []byte) bool {
	for line := range bytes.Lines(text) {
		if words := bytes.Fields(line); len(words) > 0 && words[0][0] != '#' {
			first := string(words[0])
			return first == "v" || first == "f" || first == "usemtl" || slices.Contains(objIgnored, first)
		}
	}
	return false
}

type objReader struct {
	*draft
	vertices  []Point
	materials []string // in the order of their first faces, whose areas are indexes into this at first
	material  string
}

func (l *loader) readOBJ(_ string, data []byte) error {
	l.format = FormatOBJ
	// Exporters write names and comments in any encoding, and the numbers are the same in all of them.
	text, _ := decodeText(data)
	r := objReader{draft: &l.draft}
	var words []string
	number := 0
	for line := range bytes.Lines(text) {
		number++
		line, _, _ = bytes.Cut(line, []byte("#"))
		line, goesOn := bytes.CutSuffix(bytes.TrimSpace(line), []byte(`\`))
		for word := range strings.FieldsSeq(string(line)) {
			if len(words) > MaxCorners+1 {
				break
			}
			words = append(words, word)
		}
		if goesOn || len(words) == 0 {
			continue
		}
		if err := r.statement(words[0], words[1:]); err != nil {
			return &textfile.Mistake{Line: number, Column: 1, Err: err}
		}
		words = words[:0]
	}
	r.numberAreas()
	r.warnOfWalls()
	return nil
}

func (r *objReader) statement(keyword string, words []string) error {
	switch {
	case keyword == "v":
		return r.vertex(words)
	case keyword == "f":
		return r.face(words)
	case keyword == "usemtl":
		r.material = strings.ToValidUTF8(strings.Join(words, " "), "\ufffd")
	case !slices.Contains(objIgnored, keyword):
		return fmt.Errorf("%.24q is not a statement that a mesh has; export vertices (v) and faces (f) only", keyword)
	}
	return nil
}

func (r *objReader) vertex(words []string) error {
	if len(r.vertices) == MaxVertices {
		return errTooManyVertices
	}
	if len(words) < 3 {
		return fmt.Errorf("the vertex has %d numbers; write v X Y Z", len(words))
	}
	var xyz [3]float64
	for i := range xyz {
		v, err := strconv.ParseFloat(words[i], 64)
		if err != nil && strings.Contains(words[i], ",") {
			return fmt.Errorf("%.24q has a comma; export with a decimal point (in C#, the invariant culture)", words[i])
		}
		if err != nil {
			return fmt.Errorf("%.24q is not a number; write v X Y Z", words[i])
		}
		xyz[i] = v
	}
	r.vertices = append(r.vertices, Point{xyz[0], xyz[1], xyz[2]})
	return checkPoints(r.vertices[len(r.vertices)-1])
}

func (r *objReader) face(words []string) error {
	if len(words) > MaxCorners {
		return fmt.Errorf("a polygon has more than %d corners; triangulate the mesh", MaxCorners)
	}
	f := face{points: make([]Point, len(words)), surface: plainGround}
	for i, word := range words {
		word, _, _ = strings.Cut(word, "/")
		n, err := strconv.Atoi(word)
		if n < 0 {
			n += len(r.vertices) + 1
		}
		if err != nil || n < 1 || n > len(r.vertices) {
			return fmt.Errorf("the face names vertex %.24q, and those before it are 1 to %d; export the mesh again",
				word, len(r.vertices))
		}
		f.points[i] = r.vertices[n-1]
	}
	if !slices.Contains(r.materials, r.material) {
		r.materials = append(r.materials, r.material)
	}
	if len(r.materials) > MaxAreas {
		return fmt.Errorf("the mesh has more than %d materials, and each is an area; use fewer", MaxAreas)
	}
	f.surface.Area = slices.Index(r.materials, r.material)
	return r.addFace(f)
}

var numberedArea = regexp.MustCompile(`^(?i:area)[ _-]?([1-5]?\d|6[0-3])$`)

// numberAreas gives faces with no material the area 0, those of a material such as area7 that number, and the
// other materials the numbers that are left.
func (r *objReader) numberAreas() {
	var taken [MaxAreas]bool
	areas := slices.Repeat([]int{none}, len(r.materials))
	for i, name := range r.materials {
		if match := numberedArea.FindStringSubmatch(name); match != nil {
			areas[i], _ = strconv.Atoi(match[1])
		} else if name == "" {
			areas[i] = 0
		} else {
			continue
		}
		taken[areas[i]] = true
	}
	for i, name := range r.materials {
		if areas[i] == none {
			areas[i] = slices.Index(taken[:], false)
			taken[areas[i]] = true
		}
		r.areaNames[areas[i]] = name
	}
	for i := range r.faces {
		r.faces[i].surface.Area = areas[r.faces[i].surface.Area]
	}
}

// warnOfWalls tells a level's geometry from a navigation mesh, in which all faces look the same way.
func (r *objReader) warnOfWalls() {
	var up, down, steep float64
	for _, f := range r.faces {
		var normal Point
		for i, p := range f.points {
			q := f.points[(i+1)%len(f.points)]
			normal.X += (p.Y - q.Y) * (p.Z + q.Z)
			normal.Y += (p.Z - q.Z) * (p.X + q.X)
			normal.Z += (p.X - q.X) * (p.Y + q.Y)
		}
		switch aside := normal.plan().length(); {
		case aside > 3*math.Abs(normal.Y):
			steep += aside
		case normal.Y > 0:
			up += normal.Y
		default:
			down -= normal.Y
		}
	}
	if odd := steep + min(up, down); odd > max(up, down)/10 {
		r.warn("%.0f%% of the faces are walls or ceilings, and all but upright ones count as ground; "+
			"if this is a level's geometry, %s", 100*odd/(up+down+steep), bakeFirst)
	}
}
