namespace Hotbay.Sample;

internal sealed record Line(string Channel, string From, string Text);

internal sealed record Quest(string Id, string Title, string Text)
{
    public static Quest Read(JsonTree json) => new(json["id"].AsText(), json["title"].AsText(), json["text"].AsText());
}

internal sealed record Dialog(string Name, string Text, Quest[] Offers, Quest[] Active);

internal sealed record Hit(ulong Attacker, ulong Victim, long Damage, long Health);

/// <summary>The sample game's messages, as modules/internal/game defines them.</summary>
internal static class Messages
{
    public const ushort UsePotion = 1501, BattleJoin = 2200, BattleCancel = 2201;

    public static readonly Outgoing<string> Say = Outgoing<string>.Json(1000, text => new() { ["text"] = text });
    public static readonly Outgoing<Entity> Attack = Outgoing<Entity>.Json(1500, target => new() { ["target"] = target.Id });
    public static readonly Outgoing<Entity> Talk = Outgoing<Entity>.Json(1700, villager => new() { ["entity"] = villager.Id });
    public static readonly Outgoing<string> Accept = Outgoing<string>.Json(1702, quest => new() { ["quest"] = quest });
    public static readonly Outgoing<string> HandIn = Outgoing<string>.Json(1703, quest => new() { ["quest"] = quest });

    public static readonly Incoming<Line> Heard = Incoming<Line>.Json(1001, json => new(json["channel"].AsText(), json["from"].AsText(), json["text"].AsText()));
    public static readonly Incoming<Hit> Struck = Incoming<Hit>.Json(
        1510, json => new(json["attacker"].AsUInt64(), json["victim"].AsUInt64(), json["damage"].AsInt64(), json["hp"].AsInt64()));
    public static readonly Incoming<Dialog> Talked = Incoming<Dialog>.Json(
        1701, json => new(json["name"].AsText(), json["text"].AsText(), [.. json["offers"].Items.Select(Quest.Read)], [.. json["active"].Items.Select(Quest.Read)]));
    public static readonly Incoming<Quest> Accepted = Incoming<Quest>.Json(1705, Quest.Read);
    public static readonly Incoming<Quest> Done = Incoming<Quest>.Json(1706, Quest.Read);
    public static readonly Incoming<string> Announced = Incoming<string>.Json(1800, json => json["text"].AsText());
    public static readonly Incoming<string> BattleOver = Incoming<string>.Json(2211, json => json["winner"].AsText());
}
