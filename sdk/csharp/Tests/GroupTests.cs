using System.Text;
using static Hotbay.Tests.Check;

namespace Hotbay.Tests;

internal static class GroupTests
{
    public static Action[] All => [GroupsHaveTheirValuesAndTheMembersWhoAreOnline];

    private static byte[] Text(string text) => [(byte)Encoding.UTF8.GetByteCount(text), .. Encoding.UTF8.GetBytes(text)];

    /// <summary>A record that sets one of the player's attributes to a text, or deletes it.</summary>
    private static byte[] Told(string name, string key, string? value) =>
        value == null ? [6, .. Text(name), .. Text(key), 0] : [6, .. Text(name), .. Text(key), 3, .. Text(value)];

    private static void GroupsHaveTheirValuesAndTheMembersWhoAreOnline()
    {
        const string Red = "$group:world:red:1", Blue = "$group:town:blue";
        var world = new World(new(), predicts: false);
        Equal(world.Groups().Count, 0);
        byte[] reset = [0, 0, 8, 1, (byte)'s', 1, (byte)'m', 20, 10, 3, 0], enter = [0, 1, 6, 7, 1, 9, 0, 0, 0];
        byte[] shared = [.. Told(Red, "shared:7:mood\0", "glad"), .. Told(Red, "shared:7:bag\0axe", "old"), .. Told(Red, "shared:8:mood\0", "away")];
        byte[] online = [.. Told(Red, "online:7", "ann"), .. Told(Red, "online:x", "nobody"), .. Told(Blue, "online:7", "ann")];
        world.Apply([0, .. reset, .. enter, .. shared, .. online, .. Told(Red, "value:motto", "go"), .. Told(Red, "later", "skipped")], 0);

        IReadOnlyList<Group> groups = world.Groups();
        Equal((groups.Count, groups[0].Name, groups[1].Name, groups[1].Scene), (2, "blue", "red:1", "world"));
        Equal((groups[1].Values.Count, groups[1].Values["motto"].Text, groups[1].Online.Count), (1, "go", 1));
        Entity ann = groups[1].Online[7];
        Equal((ann.PlayerId, ann.Name, ann["mood"].Text, ann["bag", "axe"].Text), (7UL, "ann", "glad", "old"));

        world.Apply([1, .. Told(Blue, "online:7", null), .. Told(Red, "online:7", null)], 50);
        Equal((world.Groups().Count, world.Groups()[0].Online.Count), (1, 0));
    }
}
