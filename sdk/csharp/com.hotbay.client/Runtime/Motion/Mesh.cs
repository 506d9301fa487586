using System;
using System.Collections.Generic;

namespace Hotbay.Motion
{
    /// <summary>The ground of a navigation mesh, which finds the triangles near a point.</summary>
    internal sealed class Mesh
    {
        /// <summary>A point counts as on a triangle within so far of it on the plan.</summary>
        public const double MaxAside = 1.0 / 8;

        // A point that is so near an edge, or beyond it, is nudged towards the triangle's middle.
        private const double OnEdge = 1e-7, Nudge = 1e-4;
        private const int MaxBuckets = 256;

        private readonly Point[] _points;
        private readonly double[] _heights;

        // As the map's file has them: seven numbers for each triangle, and four for each detail.
        private readonly int[] _triangles, _details;
        private readonly Dictionary<int, List<int>> _detailsOf = new Dictionary<int, List<int>>();

        // The box around the ground is cut into buckets, each with the triangles near it.
        private readonly List<int>?[] _buckets;
        private readonly Point _low, _high;
        private readonly int _side;

        public Mesh(JsonTree json)
        {
            double[] vertices = GameMap.Each(json["vertices"], n => n.AsDouble());
            (_points, _heights) = (new Point[vertices.Length / 3], new double[vertices.Length / 3]);
            (_low, _high) = (new Point(double.MaxValue, double.MaxValue), new Point(double.MinValue, double.MinValue));
            for (int v = 0; v < _points.Length; v++)
            {
                (_points[v], _heights[v]) = (new Point(vertices[3 * v], vertices[3 * v + 1]), vertices[3 * v + 2]);
                (_low, _high) = (Lower(_low, _points[v]), Upper(_high, _points[v]));
            }
            (_triangles, _details) = (Indexes(json["triangles"], 7), Indexes(json["details"], 4));
            for (int i = 0; i < _details.Length; i += 4)
            {
                _detailsOf.TryAdd(_details[i + 3], new List<int>());
                _detailsOf[_details[i + 3]].Add(i);
            }
            _side = Math.Clamp((int)Math.Sqrt(Count), 1, MaxBuckets);
            _buckets = new List<int>?[_side * _side];
            for (int t = 0; t < Count; t++)
            {
                File(t);
            }
        }

        public int Count => _triangles.Length / 7;

        public Point Corner(int triangle, int i) => _points[_triangles[7 * triangle + i % 3]];

        /// <summary>The triangle beyond the edge from a corner to the next, or -1.</summary>
        public int Neighbour(int triangle, int i) => _triangles[7 * triangle + 3 + i] < Count ? _triangles[7 * triangle + 3 + i] : -1;

        public int Polygon(int triangle) => _triangles[7 * triangle + 6];

        public List<int>? Near(Point p)
        {
            (int x, int y) = Bucket(p);
            return _buckets[y * _side + x];
        }

        /// <summary>The point of a triangle that is nearest to p, kept off its edges.</summary>
        public Point Nearest(int triangle, Point p)
        {
            Point? best = null;
            for (int i = 0; i < 3; i++)
            {
                Point a = Corner(triangle, i), edge = Corner(triangle, i + 1) - a, way = edge.Unit;
                Point q = a + way * Math.Min(Math.Max(Point.Dot(p - a, way), 0), edge.Length);
                if (Point.Cross(way, p - a) < OnEdge && (best == null || (q - p).Length < (best.Value - p).Length))
                {
                    best = q;
                }
            }
            if (best == null)
            {
                return p;
            }
            Point sum = Corner(triangle, 0) + Corner(triangle, 1) + Corner(triangle, 2);
            Point inward = new Point(sum.X / 3, sum.Y / 3) - best.Value;
            return best.Value + inward.Unit * Math.Min(Nudge, inward.Length);
        }

        /// <summary>That of a triangle's polygon.</summary>
        public double Height(int triangle, Point p)
        {
            double best = HeightIn(_triangles.AsSpan(7 * triangle), p).Height, deepest = double.NegativeInfinity;
            _detailsOf.TryGetValue(Polygon(triangle), out List<int>? details);
            for (int i = 0; i < details?.Count && deepest < 0; i++)
            {
                (double height, double depth) = HeightIn(_details.AsSpan(details[i]), p);
                if (depth > deepest)
                {
                    (best, deepest) = (height, depth);
                }
            }
            return best;
        }

        private static Point Lower(Point a, Point b) => new Point(Math.Min(a.X, b.X), Math.Min(a.Y, b.Y));

        private static Point Upper(Point a, Point b) => new Point(Math.Max(a.X, b.X), Math.Max(a.Y, b.Y));

        /// <summary>Reads groups of numbers, each of which starts with three vertices.</summary>
        private int[] Indexes(JsonTree json, int group)
        {
            int[] numbers = GameMap.Each(json, n => (int)n.AsInt64());
            for (int i = 0; i < numbers.Length; i++)
            {
                if (numbers.Length % group != 0 || (i % group < 3 && (uint)numbers[i] >= _points.Length))
                {
                    throw new FormatException("its mesh names a vertex that it lacks");
                }
            }
            return numbers;
        }

        private void File(int triangle)
        {
            Point a = Corner(triangle, 0), b = Corner(triangle, 1), c = Corner(triangle, 2), margin = new Point(MaxAside, MaxAside);
            (int left, int top) = Bucket(Lower(a, Lower(b, c)) - margin);
            (int right, int bottom) = Bucket(Upper(a, Upper(b, c)) + margin);
            for (int y = top; y <= bottom; y++)
            {
                for (int x = left; x <= right; x++)
                {
                    (_buckets[y * _side + x] ??= new List<int>()).Add(triangle);
                }
            }
        }

        private (int X, int Y) Bucket(Point p)
        {
            int At(double share) => share > 0 ? (int)Math.Min(share * _side, _side - 1) : 0;
            return (At((p.X - _low.X) / (_high.X - _low.X)), At((p.Y - _low.Y) / (_high.Y - _low.Y)));
        }

        /// <summary>A triangle's height at p, and how deep p lies in it, which is negative outside.</summary>
        private (double Height, double Depth) HeightIn(ReadOnlySpan<int> vertices, Point p)
        {
            Point a = _points[vertices[0]] - p, b = _points[vertices[1]] - p, c = _points[vertices[2]] - p;
            double first = _heights[vertices[0]], area = Point.Cross(b, c) + Point.Cross(c, a) + Point.Cross(a, b);
            if (area == 0)
            {
                return (first, double.NegativeInfinity);
            }
            double u = Point.Cross(b, c) / area, v = Point.Cross(c, a) / area, w = Point.Cross(a, b) / area;
            double depth = Math.Min(u, Math.Min(v, w));
            (u, v, w) = (Math.Max(u, 0), Math.Max(v, 0), Math.Max(w, 0));
            return (first + (v * (_heights[vertices[1]] - first) + w * (_heights[vertices[2]] - first)) / (u + v + w), depth);
        }
    }
}
