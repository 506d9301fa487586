using System;
using System.IO;
using System.Linq;
using Messages;

var written = new Zoo
{
    OneDouble = -1.5, OneFloat = 0.25f, OneInt32 = -3, OneInt64 = -9007199254740993, OneUint32 = 4294967295,
    OneUint64 = 18446744073709551615, OneSint32 = -7, OneSint64 = -8, OneFixed32 = 4000000000, OneFixed64 = 10,
    OneSfixed32 = -11, OneSfixed64 = -12, OneBool = true, OneString = "é🦉", OneBytes = new byte[] { 0, 255 }, Colour = ZooColour.Infrared,
    Cage = new ZooCage { Label = "owls", AnimalIds = { 1, 300 } }, MaybeInt32 = 0,
    ByString = { ["a"] = new ZooCage { Label = "b" } }, Word = "",
};
File.WriteAllLines("results.txt", File.ReadLines("trials.txt").Select(Echo).Prepend(Convert.ToHexString(written.Encode())));
Play.Against(args[0]);

static string Echo(string line)
{
    try
    {
        return Convert.ToHexString(Zoo.Decode(Convert.FromHexString(line)).Encode());
    }
    catch (FormatException)
    {
        return "!";
    }
}
