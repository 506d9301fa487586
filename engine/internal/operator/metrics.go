package operator

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const maxScrapes = 4

// metrics serves the realm's figures to Prometheus, from a registry of its own.
func (api *API) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{api}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxScrapes, ErrorHandling: promhttp.ContinueOnError})
}

// A collector reads everything at the scrape, so that metrics cost a tick nothing in between.
type collector struct{ *API }

// Describe says nothing, since which series exist depends on the modules and scenes.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	s := scrape(out)
	scenes, sum := c.survey(context.Background())
	s.put("players", "Players on this server.", float64(c.Realm.Online()))
	s.put("ticks_total", "Ticks of all scenes.", float64(sum.ticks))
	s.put("refused_total", "Clients' messages and moves that had no effect.", float64(sum.refused))
	s.put("faults_total", "Faults of modules in scenes.", float64(sum.faults))
	s.put("path_searches_total", "Path searches.", float64(sum.searches))
	s.put("dropped_total", "Notices and events that met a full queue.", float64(sum.dropped))
	for number, m := range sum.messages {
		id := strconv.Itoa(int(number))
		s.put("messages_total", "Messages and events given to modules.", float64(m.Count), "id", id)
		s.put("message_bytes_total", "Bytes of their payloads.", float64(m.Bytes), "id", id)
		s.put("message_errors_total", "Those that were refused or faulted.", float64(m.Errors), "id", id)
		s.put("message_seconds_total", "Time that they took in modules.", m.Time.Seconds(), "id", id)
	}
	for m, value := range sum.measures {
		if m.Gauge {
			s.put("game_"+m.Name, "A gauge of a module's own.", value, "module", m.Module)
		} else {
			s.put("game_"+m.Name+"_total", "A counter of a module's own.", value, "module", m.Module)
		}
	}
	s.scenes(scenes)

	used := usageOf(scenes)
	for _, m := range c.Catalog.List() {
		u := used[m.Name]
		s.put("module_running", "1 unless the module is quarantined or failed.", float64(countTrue(m.State == "running")), "module", m.Name, "version", m.Version, "runtime", m.Runtime)
		s.put("module_faults_total", "Faults of the loaded version.", float64(m.Faults), "module", m.Name)
		s.put("module_copies", "Copies in open scenes.", float64(u.Copies), "module", m.Name)
		s.put("module_memory_bytes", "Memory of those copies.", float64(u.MemoryBytes), "module", m.Name)
		s.put("module_calls", "Calls into those copies; falls at a swap, and when an instance closes.", float64(u.Calls), "module", m.Name)
		s.put("module_seconds", "Time in those calls.", u.Time.Seconds(), "module", m.Name)
		s.put("module_fuel", "Fuel used in those calls.", float64(u.Fuel), "module", m.Name)
	}

	s.fields("gateway", c.Gateway.Stats(), "sessions", "connecting")
	st := c.Store.Stats()
	s.fields("store", st, "queued_batches", "queued_bytes", "queued_requests", "last_commit_ms")
	s.put("store_up", "1 while commits go through.", float64(countTrue(st.Down == "")))
}

type scrape chan<- prometheus.Metric

// put adds a counter if the name ends in _total, and else a gauge. Labels are names and values.
func (s scrape) put(name, help string, value float64, labels ...string) {
	kind, fixed := prometheus.GaugeValue, prometheus.Labels{}
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	for pair := range slices.Chunk(labels, 2) {
		fixed[pair[0]] = strings.ToValidUTF8(pair[1], "\uFFFD")
	}
	desc := prometheus.NewDesc("hotbay_"+name, help, nil, fixed)
	metric, err := prometheus.NewConstMetric(desc, kind, value)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s <- metric
}

// scenes counts instances under their template, whose names, unlike theirs, are few.
func (s scrape) scenes(scenes []sceneRow) {
	groups, open := map[string]sceneRow{}, map[string]int{}
	for _, sc := range scenes {
		name := cmp.Or(sc.Template, sc.Name)
		g := groups[name]
		g.Players, g.Entities, g.Waiting, g.Period = g.Players+sc.Players, g.Entities+sc.Entities, g.Waiting+sc.Waiting, sc.Period
		g.TickP50, g.TickP99 = max(g.TickP50, sc.TickP50), max(g.TickP99, sc.TickP99)
		groups[name], open[name] = g, open[name]+1
	}
	for name, g := range groups {
		s.put("scenes", "Open scenes of this name or template.", float64(open[name]), "scene", name)
		s.put("scene_players", "Players in them.", float64(g.Players), "scene", name)
		s.put("scene_entities", "Entities in them.", float64(g.Entities), "scene", name)
		s.put("scene_waiting", "Events and timers that wait for a module or the store.", float64(g.Waiting), "scene", name)
		s.put("scene_period_seconds", "The time between two ticks.", g.Period.Seconds(), "scene", name)
		s.put("scene_tick_p50_seconds", "The median of the latest 200 ticks, in the slowest of them.", g.TickP50.Seconds(), "scene", name)
		s.put("scene_tick_p99_seconds", "The 99th percentile of the same.", g.TickP99.Seconds(), "scene", name)
	}
}

// fields adds the numbers of a struct under their JSON names: as counters, but for the gauges named.
func (s scrape) fields(part string, stats any, gauges ...string) {
	for field, value := range reflect.ValueOf(stats).Fields() {
		if !value.CanInt() && !value.CanUint() && !value.CanFloat() {
			continue
		}
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		name := part + "_" + key
		if !slices.Contains(gauges, key) {
			name += "_total"
		}
		s.put(name, "The "+part+"'s "+key+", as in the status.", value.Convert(reflect.TypeFor[float64]()).Float())
	}
}
