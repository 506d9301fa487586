// bake LEVEL CELLS MESH bakes the OBJ file LEVEL with Recast, at RecastDemo's default settings, and saves the tile set MESH.
// A tile has CELLS cells a side, and 0 makes one tile of all. It prints Detour's survey, which package baketest describes.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/Recast.h>

const float cellSize = 0.3f, cellHeight = 0.2f;
const float agentHeight = 2, agentRadius = 0.6f, agentClimb = 0.9f, agentSlope = 45;

static void check(bool ok, const char* what) {
	if (!ok) {
		fprintf(stderr, "bake: cannot %s\n", what);
		exit(1);
	}
}

struct Level {
	std::vector<float> vertices;
	std::vector<int> triangles;
	float low[3], high[3];
};

static Level readLevel(const char* path) {
	Level level;
	std::ifstream lines(path);
	for (std::string line, keyword; getline(lines, line); keyword.clear()) {
		std::istringstream words(line);
		words >> keyword;
		if (keyword == "v") {
			for (float v; words >> v;) level.vertices.push_back(v);
		} else if (keyword == "f") {
			std::vector<int> face;
			for (std::string corner; words >> corner;) face.push_back(std::stoi(corner) - 1);
			for (size_t i = 2; i < face.size(); i++) {
				level.triangles.insert(level.triangles.end(), {face[0], face[i - 1], face[i]});
			}
		}
	}
	check(!level.triangles.empty(), "read the level");
	rcCalcBounds(level.vertices.data(), level.vertices.size() / 3, level.low, level.high);
	return level;
}

// Adds the tile at x and z to the mesh, if it has any ground.
static void bakeTile(const Level& level, int cells, bool tiled, int x, int z, dtNavMesh& mesh) {
	const int height = std::ceil(agentHeight / cellHeight), climb = agentClimb / cellHeight;
	const int radius = std::ceil(agentRadius / cellSize), border = tiled ? radius + 3 : 0, side = cells + 2 * border;
	const float low[] = {
		level.low[0] + (x * cells - border) * cellSize, level.low[1], level.low[2] + (z * cells - border) * cellSize};
	const float high[] = {low[0] + side * cellSize, level.high[1], low[2] + side * cellSize};
	const int vertices = level.vertices.size() / 3, triangles = level.triangles.size() / 3;
	rcContext context(false), *c = &context;

	rcHeightfield solid;
	std::vector<unsigned char> areas(triangles);
	check(rcCreateHeightfield(c, solid, side, side, low, high, cellSize, cellHeight), "make the height field");
	rcMarkWalkableTriangles(c, agentSlope, level.vertices.data(), vertices, level.triangles.data(), triangles, areas.data());
	check(rcRasterizeTriangles(c, level.vertices.data(), vertices, level.triangles.data(), areas.data(), triangles, solid, climb),
		"rasterize");
	rcFilterLowHangingWalkableObstacles(c, climb, solid);
	rcFilterLedgeSpans(c, height, climb, solid);
	rcFilterWalkableLowHeightSpans(c, height, solid);

	rcCompactHeightfield open;
	rcContourSet contours;
	rcPolyMesh polygons;
	rcPolyMeshDetail detail{};
	check(rcBuildCompactHeightfield(c, height, climb, solid, open), "compact the height field");
	check(rcErodeWalkableArea(c, radius, open), "erode");
	check(rcBuildDistanceField(c, open), "make the distance field");
	check(rcBuildRegions(c, open, border, 8 * 8, 20 * 20), "make regions");
	check(rcBuildContours(c, open, 1.3f, 12 / cellSize, contours), "make contours");
	if (contours.nconts == 0) return;
	check(rcBuildPolyMesh(c, contours, DT_VERTS_PER_POLYGON, polygons), "make polygons");
	if (polygons.npolys == 0) return;
	check(rcBuildPolyMeshDetail(c, polygons, open, 6 * cellSize, cellHeight, detail), "make the detail mesh");
	std::fill_n(polygons.flags, polygons.npolys, 1);

	dtNavMeshCreateParams p{};
	p.verts = polygons.verts, p.vertCount = polygons.nverts;
	p.polys = polygons.polys, p.polyCount = polygons.npolys, p.nvp = polygons.nvp;
	p.polyFlags = polygons.flags, p.polyAreas = polygons.areas;
	p.detailMeshes = detail.meshes;
	p.detailVerts = detail.verts, p.detailVertsCount = detail.nverts;
	p.detailTris = detail.tris, p.detailTriCount = detail.ntris;
	p.walkableHeight = agentHeight, p.walkableRadius = agentRadius, p.walkableClimb = agentClimb;
	p.tileX = x, p.tileY = z, p.cs = cellSize, p.ch = cellHeight, p.buildBvTree = true;
	rcVcopy(p.bmin, polygons.bmin);
	rcVcopy(p.bmax, polygons.bmax);
	unsigned char* data;
	int size;
	check(dtCreateNavMeshData(&p, &data, &size), "make a tile");
	check(dtStatusSucceed(mesh.addTile(data, size, DT_TILE_FREE_DATA, 0, nullptr)), "add a tile");
}

static void bake(const Level& level, int cells, dtNavMesh& mesh) {
	int width, depth;
	rcCalcGridSize(level.low, level.high, cellSize, &width, &depth);
	const bool tiled = cells > 0;
	if (!tiled) cells = std::max(width, depth);
	dtNavMeshParams params{};
	rcVcopy(params.orig, level.low);
	params.tileWidth = params.tileHeight = cells * cellSize;
	params.maxTiles = params.maxPolys = 1 << 11;
	check(dtStatusSucceed(mesh.init(&params)), "make the mesh");
	for (int z = 0; z * cells < depth; z++) {
		for (int x = 0; x * cells < width; x++) bakeTile(level, cells, tiled, x, z, mesh);
	}
}

static std::vector<const dtMeshTile*> tilesOf(const dtNavMesh& mesh) {
	std::vector<const dtMeshTile*> tiles;
	for (int i = 0; i < mesh.getMaxTiles(); i++) {
		if (mesh.getTile(i)->header) tiles.push_back(mesh.getTile(i));
	}
	return tiles;
}

// The layout is RecastDemo's.
static void save(const dtNavMesh& mesh, const char* path) {
	std::ofstream file(path, std::ios::binary);
	auto put = [&](const auto& value) { file.write(reinterpret_cast<const char*>(&value), sizeof value); };
	auto tiles = tilesOf(mesh);
	put(std::array<int, 3>{'M' << 24 | 'S' << 16 | 'E' << 8 | 'T', 1, int(tiles.size())});
	put(*mesh.getParams());
	for (auto tile : tiles) {
		put(mesh.getTileRef(tile));
		put(tile->dataSize);
		file.write(reinterpret_cast<const char*>(tile->data), tile->dataSize);
	}
	check(file.flush().good(), "save the mesh");
}

static void survey(const dtNavMesh& mesh) {
	dtNavMeshQuery query;
	check(dtStatusSucceed(query.init(&mesh, 65535)), "make the query");
	struct Place {
		dtPolyRef polygon;
		float middle[3];
	};
	std::vector<Place> places;
	for (auto tile : tilesOf(mesh)) {
		for (int i = 0; i < tile->header->polyCount; i++) {
			const dtPoly& polygon = tile->polys[i];
			Place place{mesh.getPolyRefBase(tile) | i, {}};
			float mean[3] = {};
			for (int k = 0; k < polygon.vertCount; k++) rcVmad(mean, mean, &tile->verts[3 * polygon.verts[k]], 1.0f / polygon.vertCount);
			check(dtStatusSucceed(query.closestPointOnPoly(place.polygon, mean, place.middle, nullptr)), "find a middle");
			printf("middle %.9g %.9g %.9g\n", place.middle[0], place.middle[1], place.middle[2]);
			places.push_back(place);
		}
	}

	dtQueryFilter filter;
	std::vector<dtPolyRef> path(places.size());
	auto ask = [&](size_t from, size_t to) {
		const Place &a = places[from], &b = places[to];
		int count;
		dtStatus status = query.findPath(a.polygon, b.polygon, a.middle, b.middle, &filter, path.data(), &count, path.size());
		check(dtStatusSucceed(status) && !dtStatusDetail(status, DT_OUT_OF_NODES | DT_BUFFER_TOO_SMALL), "finish a search");
		const bool connected = !dtStatusDetail(status, DT_PARTIAL_RESULT);
		printf("pair %zu %zu %s\n", from, to, connected ? "true" : "false");
		return connected;
	};
	std::mt19937 random(1);
	std::vector<size_t> islands;
	for (size_t i = 0; i < places.size(); i++) {
		bool known = false;
		for (size_t first : islands) known |= ask(first, i);
		if (!known) islands.push_back(i);
		for (int k = 0; k < 5; k++) ask(i, random() % places.size());
	}
}

int main(int argc, char** argv) {
	check(argc == 4, "run without LEVEL CELLS MESH");
	dtNavMesh mesh;
	bake(readLevel(argv[1]), std::stoi(argv[2]), mesh);
	save(mesh, argv[3]);
	survey(mesh);
}
