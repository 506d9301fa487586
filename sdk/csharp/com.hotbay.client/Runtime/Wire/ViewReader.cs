using System;
using Hotbay.Motion;

namespace Hotbay.Wire
{
    /// <summary>The first seven are the protocol's ops.</summary>
    internal enum RecordKind
    {
        Leave = 1,
        Stand,
        Path,
        Steer,
        Gait,
        Attr,
        Request,
        Reset,
        Enter,
        Cell,
        Own,
        Body,
        Step,
    }

    /// <summary>
    /// Reads a view frame record by record, each of which starts with <c>uvarint(slot &lt;&lt; 3 | op)</c>.
    /// After <see cref="Next"/>, the fields of that record's kind hold.
    /// </summary>
    internal ref struct ViewReader
    {
        private const ulong Slots = 1 << 20;

        public readonly ulong Tick;
        public RecordKind Kind;
        public int Slot;

        public Waypoint Position;
        public byte Heading, Mode;
        public double Speed, Radius, Slope;
        public bool KeepsFacing;
        public int Points;
        public ulong Request;
        public AttributeChange Attribute;
        public Place? Place;
        public Identity Identity;
        public Own Own;
        public (int X, int Y, bool Blocked) Cell;

        private readonly TextCache _texts;
        private Reader _reader, _points;
        private bool _onMesh;

        public ViewReader(ReadOnlySpan<byte> body, TextCache texts)
            : this()
        {
            _texts = texts;
            _reader = new Reader(body);
            Tick = _reader.Uvarint();
        }

        public bool Next()
        {
            while (!_reader.Rest.IsEmpty)
            {
                ulong head = _reader.Uvarint();
                Slot = head >> 3 < Slots ? (int)(head >> 3) : throw new FormatException("a view's slot is 2^20 or more");
                Kind = (RecordKind)(head & 7);
                if (Kind != 0)
                {
                    ReadPlain();
                    return true;
                }
                if (ReadSized(_reader.U8(), new Reader(_reader.Sized())))
                {
                    return true;
                }
            }
            return false;
        }

        /// <summary>The next of a path's <see cref="Points"/>.</summary>
        public Waypoint NextPoint(Waypoint before)
        {
            if (!_onMesh)
            {
                return new Waypoint(before.X + (float)(_points.Varint() / Frames.UnitsPerCell), before.Y + (float)(_points.Varint() / Frames.UnitsPerCell));
            }
            Waypoint at = ReadPlace(ref _points, before);
            return new Waypoint(at.X, at.Y, at.Height, _points.AtMost(int.MaxValue));
        }

        /// <summary>A place on a mesh, which is told as the way from another.</summary>
        private static Waypoint ReadPlace(ref Reader body, Waypoint from)
        {
            static float Next(float value, long steps) => (float)Own.Coordinate(value + steps / Frames.PlaceSteps);
            return new Waypoint(Next(from.X, body.Varint()), Next(from.Y, body.Varint()), Next(from.Height, body.Varint()));
        }

        private bool ReadMeshCourse(Reader body)
        {
            Kind = (RecordKind)body.U8();
            if (Kind < RecordKind.Stand || Kind > RecordKind.Steer)
            {
                return false;
            }
            (Position, _onMesh) = (ReadPlace(ref body, default), true);
            if (Kind == RecordKind.Path)
            {
                Points = body.AtMost(body.Rest.Length / 4);
                _points = body;
                return true;
            }
            Heading = body.U8();
            Slope = Kind == RecordKind.Steer ? body.Varint() / 1024.0 : 0;
            return true;
        }

        private void ReadPlain()
        {
            (_onMesh, Slope) = (false, 0);
            switch (Kind)
            {
                case RecordKind.Stand:
                case RecordKind.Steer:
                    Position = ReadPosition();
                    Heading = _reader.U8();
                    break;
                case RecordKind.Path:
                    Position = ReadPosition();
                    Points = _reader.AtMost(_reader.Rest.Length / 2);
                    _points = _reader;
                    for (int i = 0; i < 2 * Points; i++)
                    {
                        _reader.Uvarint();
                    }
                    break;
                case RecordKind.Gait:
                    Speed = _reader.Uvarint() / 256.0;
                    Mode = _reader.U8();
                    KeepsFacing = (_reader.U8() & 1) != 0;
                    Heading = _reader.U8();
                    break;
                case RecordKind.Attr:
                    Attribute = new AttributeChange(_texts.Get(_reader.Sized()), _texts.Get(_reader.Sized()), ReadValue());
                    break;
                case RecordKind.Request:
                    Request = _reader.Uvarint();
                    break;
            }
        }

        private bool ReadSized(byte subOp, Reader body)
        {
            switch (subOp)
            {
                case 0:
                    Kind = RecordKind.Reset;
                    Place = new Place(body.Text(), body.Text(), body.AtMost(int.MaxValue), body.AtMost(int.MaxValue), body.AtMost(int.MaxValue), (long)body.Uvarint(),
                        !body.Rest.IsEmpty && (body.U8() & 1) != 0, body.Rest.IsEmpty ? "" : body.Text());
                    return Place.TickRate > 0 ? true : throw new FormatException("a scene has no ticks a second");
                case 1:
                    Kind = RecordKind.Enter;
                    Identity = new Identity
                    {
                        Id = body.Uvarint(),
                        Kind = (EntityKind)body.U8(),
                        Player = body.Uvarint(),
                        Name = _texts.Get(body.Sized()),
                        Type = _texts.Get(body.Sized()),
                        Realm = _texts.Get(body.Sized()),
                    };
                    return true;
                case 2:
                    Kind = RecordKind.Cell;
                    Cell = (body.AtMost(int.MaxValue), body.AtMost(int.MaxValue), body.U8() != 0);
                    return true;
                case 3:
                    Kind = RecordKind.Own;
                    Own = Own.Read(body);
                    return true;
                case 4:
                    Kind = RecordKind.Body;
                    Radius = body.Uvarint() / 256.0;
                    return true;
                case 5:
                    Kind = RecordKind.Step;
                    return true;
                case 6:
                    return ReadMeshCourse(body);
                default:
                    return false;
            }
        }

        private Waypoint ReadPosition() => new Waypoint((float)(_reader.U16() / Frames.UnitsPerCell), (float)(_reader.U16() / Frames.UnitsPerCell));

        private AttributeValue ReadValue() => (AttributeKind)_reader.U8() switch
        {
            AttributeKind.None => default,
            AttributeKind.Int => new AttributeValue(AttributeKind.Int, _reader.Varint(), null),
            AttributeKind.Float => new AttributeValue(AttributeKind.Float, BitConverter.DoubleToInt64Bits(_reader.F64()), null),
            AttributeKind.Text => new AttributeValue(AttributeKind.Text, 0, _texts.Get(_reader.Sized())),
            AttributeKind.Bytes => new AttributeValue(AttributeKind.Bytes, 0, _reader.Sized().ToArray()),
            _ => throw new FormatException("an attribute is of an unknown kind"),
        };
    }

    /// <summary>The fields of an own record.</summary>
    internal struct Own
    {
        private const double MaxMapSide = 4096;

        public Point At, End;
        public byte Wanted, Flags;
        public double Speed, Height;
        public ulong Taken;

        public readonly bool Pushed => (Flags & 1) != 0;
        public readonly bool Dashes => (Flags & 2) != 0;
        public readonly bool Steers => (Flags & 4) != 0;
        public readonly bool Placed => (Flags & 8) != 0;

        public static Own Read(Reader body)
        {
            var own = new Own { At = ReadPoint(ref body), Wanted = body.U8(), Flags = body.U8() };
            own.Speed = body.AtMost(int.MaxValue) / 256.0;
            own.Taken = body.Uvarint();
            own.End = own.Pushed ? ReadPoint(ref body) : default;
            if ((own.Flags & 16) != 0)
            {
                own.Height = Coordinate(body.F64());
                return own;
            }
            return OnGrid(own.At) && OnGrid(own.End) ? own : throw new FormatException("the player is on no map");
        }

        public static double Coordinate(double value) =>
            Math.Abs(value) <= Frames.MaxCoordinate ? value : throw new FormatException("a place is on no map");

        private static Point ReadPoint(ref Reader body) => new Point(Coordinate(body.F64()), Coordinate(body.F64()));

        private static bool OnGrid(Point p) => p.X >= 0 && p.X <= MaxMapSide && p.Y >= 0 && p.Y <= MaxMapSide;
    }

    /// <summary>The fields of an enter record.</summary>
    internal struct Identity
    {
        public ulong Id, Player;
        public EntityKind Kind;
        public string Name, Type, Realm;
    }
}
