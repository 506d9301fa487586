// The peer of hotbay-bench mesh: detour MESH QUERIES PASSES.
//
// MESH is a Detour tile set, or an OBJ file of convex polygons that share their vertices. For each line
// "SX SY SZ GX GY GZ" of QUERIES, it prints the path's length on the ground plan and its two ends, with the
// length -1 if there is no whole path. The last line is the mean nanoseconds of a query in the best pass.
#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include <recastnavigation/DetourAlloc.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>

static void check(bool ok, const char* what) {
	if (!ok) {
		fprintf(stderr, "detour: cannot %s\n", what);
		exit(1);
	}
}

template <class T> static T at(const std::string& file, size_t offset) {
	T value;
	check(offset + sizeof value <= file.size(), "read the mesh");
	memcpy(&value, file.data() + offset, sizeof value);
	return value;
}

// Debian's Detour has 32-bit references. Links are made anew on loading, so wider ones are simply left out.
static void readTiles(dtNavMesh& mesh, const std::string& file) {
	size_t offset = file.compare(0, 4, "TESM") == 0 ? 40 : 36;
	bool wide = file.compare(offset + 8, 4, "VAND") != 0;
	int count = at<int>(file, offset - 32);
	auto params = at<dtNavMeshParams>(file, offset - 28);
	params.maxTiles = 256;
	params.maxPolys = 1 << 14;
	check(dtStatusSucceed(mesh.init(&params)), "make the mesh");
	for (int i = 0; i < count; i++) {
		size_t size = at<int>(file, offset + (wide ? 8 : 4));
		offset += wide ? 16 : 8;
		std::string tile = file.substr(offset, size);
		offset += size;
		auto header = at<dtMeshHeader>(tile, 0);
		if (wide) {
			tile.erase(sizeof header + 12 * header.vertCount + sizeof(dtPoly) * header.polyCount, 4 * header.maxLinkCount);
		}
		auto data = static_cast<unsigned char*>(dtAlloc(tile.size(), DT_ALLOC_PERM));
		memcpy(data, tile.data(), tile.size());
		check(dtStatusSucceed(mesh.addTile(data, tile.size(), DT_TILE_FREE_DATA, 0, nullptr)), "add a tile");
	}
}

static void readOBJ(dtNavMesh& mesh, const std::string& file) {
	const int most = DT_VERTS_PER_POLYGON;
	std::vector<float> exact;
	std::vector<std::vector<int>> faces;
	std::istringstream lines(file);
	for (std::string line, keyword; getline(lines, line); keyword.clear()) {
		std::istringstream words(line);
		words >> keyword;
		if (keyword == "v") {
			for (float v; words >> v;) exact.push_back(v);
		} else if (keyword == "f") {
			faces.emplace_back();
			for (int v; words >> v;) faces.back().push_back(v - 1);
		}
	}
	dtNavMeshCreateParams p{};
	std::fill_n(p.bmin, 3, INFINITY);
	std::fill_n(p.bmax, 3, -INFINITY);
	for (size_t i = 0; i < exact.size(); i++) {
		p.bmin[i % 3] = std::min(p.bmin[i % 3], exact[i]);
		p.bmax[i % 3] = std::max(p.bmax[i % 3], exact[i]);
	}
	p.cs = p.ch = std::max(p.bmax[0] - p.bmin[0], p.bmax[2] - p.bmin[2]) / 60000;
	std::vector<unsigned short> vertices, polygons(2 * most * faces.size(), 0xffff), flags(faces.size(), 1);
	for (size_t i = 0; i < exact.size(); i++) vertices.push_back(std::lround((exact[i] - p.bmin[i % 3]) / p.cs));

	std::map<std::pair<int, int>, int> owners;
	for (size_t i = 0; i < faces.size(); i++) {
		auto& face = faces[i];
		const float *a = &exact[3 * face[0]], *b = &exact[3 * face[1]], *c = &exact[3 * face[2]];
		if ((b[0] - a[0]) * (c[2] - a[2]) > (b[2] - a[2]) * (c[0] - a[0])) std::reverse(face.begin(), face.end());
		for (size_t k = 0; k < face.size(); k++) owners[{face[k], face[(k + 1) % face.size()]}] = i;
	}
	for (size_t i = 0; i < faces.size(); i++) {
		for (size_t k = 0; k < faces[i].size(); k++) {
			auto other = owners.find({faces[i][(k + 1) % faces[i].size()], faces[i][k]});
			polygons[2 * most * i + k] = faces[i][k];
			polygons[2 * most * i + most + k] = other == owners.end() ? 0x800f : other->second;
		}
	}
	std::vector<unsigned char> areas(faces.size());
	p.verts = vertices.data(), p.vertCount = vertices.size() / 3;
	p.polys = polygons.data(), p.polyCount = faces.size(), p.nvp = most;
	p.polyFlags = flags.data(), p.polyAreas = areas.data();
	p.walkableHeight = 2, p.walkableClimb = 0.5, p.buildBvTree = true;
	unsigned char* data;
	int size;
	check(dtCreateNavMeshData(&p, &data, &size), "build the mesh");
	memcpy(data + sizeof(dtMeshHeader), exact.data(), sizeof(float) * exact.size()); // in place of the rounded ones
	check(dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA)), "make the mesh");
}

int main(int argc, char** argv) {
	check(argc == 4, "run without MESH QUERIES PASSES");
	std::stringstream content;
	content << std::ifstream(argv[1], std::ios::binary).rdbuf();
	dtNavMesh mesh;
	(content.str().compare(0, 2, "v ") == 0 ? readOBJ : readTiles)(mesh, content.str());
	dtNavMeshQuery query;
	check(dtStatusSucceed(query.init(&mesh, 65535)), "make the query");

	std::vector<std::array<float, 6>> queries;
	std::ifstream input(argv[2]);
	for (std::array<float, 6> q; input >> q[0] >> q[1] >> q[2] >> q[3] >> q[4] >> q[5];) queries.push_back(q);

	const int most = 8192;
	static dtPolyRef polygons[most];
	static float points[3 * most];
	const float extents[] = {0.5, 1, 0.5}; // small, which is Detour's quickest
	dtQueryFilter filter;
	float from[3] = {}, to[3] = {};
	auto find = [&](const std::array<float, 6>& q) {
		dtPolyRef start = 0, goal = 0;
		int crossed = 0, count = 0;
		query.findNearestPoly(&q[0], extents, &filter, &start, from);
		query.findNearestPoly(&q[3], extents, &filter, &goal, to);
		query.findPath(start, goal, from, to, &filter, polygons, &crossed, most);
		if (crossed > 0 && polygons[crossed - 1] == goal) {
			query.findStraightPath(from, to, polygons, crossed, points, nullptr, nullptr, &count, most);
		}
		return count;
	};
	for (auto& q : queries) {
		int count = find(q);
		double length = count > 0 ? 0 : -1;
		for (int i = 3; i < 3 * count; i += 3) length += std::hypot(points[i] - points[i - 3], points[i + 2] - points[i - 1]);
		printf("%.9g %.9g %.9g %.9g %.9g %.9g %.9g\n", length, from[0], from[1], from[2], to[0], to[1], to[2]);
	}
	double best = INFINITY;
	for (int pass = 0; pass < atoi(argv[3]); pass++) {
		auto start = std::chrono::steady_clock::now();
		for (auto& q : queries) find(q);
		best = std::min(best, std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count());
	}
	printf("%.9g\n", best / queries.size());
}
