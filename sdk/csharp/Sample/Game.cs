using System.Globalization;
using Hotbay.Sample.Messages;

namespace Hotbay.Sample;

/// <summary>The sample game as a text adventure. Its messages are generated from the game's schema.</summary>
internal sealed class Game
{
    public const string Help = "look, me, say TEXT, move X Y, go NAME, talk NAME, accept QUEST, handin QUEST, attack NAME, potion, battle, desert, wait SECONDS, quit";

    private readonly HotbayClient _client;
    private ulong _walk; // a move request that is not answered yet
    private long _waitUntil;

    public Game(HotbayClient client)
    {
        _client = client;
        client.Joined += place =>
        {
            _walk = 0;
            Print($"You are in {place.Map}{(client.OnMirror ? ", on a mirror" : "")}.");
        };
        client.Refreshed += _ => _walk = 0;
        client.EntityMoved += (_, request) => _walk = request == _walk ? 0 : _walk;
        client.Refused += refusal =>
        {
            _walk = refusal.Number == _walk ? 0 : _walk;
            Print($"Refused: {refusal.Reason}");
        };
        client.StateChanged += state => Print($"({state})");
        client.StatusChanged += status => Print($"Match: {status.Status} {status.Code}");
        client.OnHeard(line => Print($"[{line.Channel.ToString().ToLowerInvariant()}] {line.From}: {line.Text}"));
        client.OnAnnounced(news => Print(news.Text));
        client.OnStruck(hit => Print($"{NameOf(hit.Attacker)} hits {NameOf(hit.Victim)} for {hit.Damage}; {hit.Health} left."));
        client.OnQuestAccepted(accepted => Print($"Accepted: {accepted.Quest?.Title}"));
        client.OnQuestDone(done => Print($"Done: {done.Quest?.Title}. {done.Thanks}"));
        client.OnBattleOver(over => Print($"The battle is over: {over.Score?.Winner}."));
        client.OnDialog(dialog =>
        {
            Print($"{dialog.Name}: {dialog.Text}");
            dialog.Offers.ForEach(quest => Print($"  accept {quest.Id}: {quest.Title}. {quest.Text}"));
            dialog.Active.ForEach(quest => Print($"  handin {quest.Id}: {quest.Title}"));
        });
    }

    /// <summary>A command waits for the walk before it, so that a script can be piped in.</summary>
    public bool IsReady => _client.State == ClientState.Playing && _walk == 0 && _client.World.Self is { Pose.Moving: false } && Environment.TickCount64 >= _waitUntil;

    private Entity Self => _client.World.Self!;

    /// <summary>Other players' words must not drive the terminal.</summary>
    public static string Plain(string text) => string.Concat(text.Select(c => char.IsControl(c) ? ' ' : c));

    public void Obey(string line)
    {
        string[] words = line.Split(' ', StringSplitOptions.RemoveEmptyEntries);
        string rest = string.Join(' ', words.Skip(1));
        Entity? named = Nearest().FirstOrDefault(e => e.Name.Contains(rest, StringComparison.OrdinalIgnoreCase) || e.Type == rest);
        switch (words)
        {
            case []:
                break;
            case ["look"]:
                Nearest().ToList().ForEach(e => Print($"  {e.Name} {e.Type} at {e.Pose.X:F1} {e.Pose.Y:F1}"));
                break;
            case ["me"]:
                var me = new Player(Self);
                IEnumerable<string> bag = me.Bag.Select(item => $", {item.Value} {item.Key}");
                Print($"At {Self.Pose.X:F1} {Self.Pose.Y:F1} with {new Fighter(Self).Health} hp, {me.Gold} gold{string.Concat(bag)}.");
                break;
            case ["say", _, ..] when rest.Length <= 300:
                _client.Send(new Say { Text = rest });
                break;
            case ["move", string x, string y] when Number(x) is double toX && Number(y) is double toY:
                _walk = _client.Move(toX, toY);
                break;
            case ["go" or "talk" or "attack", _, ..] when named == null:
                Print($"No {rest} is in sight.");
                break;
            case ["go", _, ..]:
                _walk = _client.Move(named!.Pose.X, named.Pose.Y);
                break;
            case ["talk", _, ..]:
                _client.Send(new Talk { Entity = named!.Id });
                break;
            case ["attack", _, ..]:
                _client.Send(new Attack { Target = named!.Id });
                break;
            case ["accept", { Length: <= 300 } quest]:
                _client.Send(new QuestAccept { Quest = quest });
                break;
            case ["handin", { Length: <= 300 } quest]:
                _client.Send(new QuestHandIn { Quest = quest });
                break;
            case ["potion"]:
                _client.Send(new UsePotion());
                break;
            case ["battle"]:
                _client.Send(new BattleJoin());
                break;
            case ["desert"]:
                _client.Send(new BattleCancel());
                break;
            case ["wait", string time] when Number(time) is double seconds:
                _waitUntil = Environment.TickCount64 + (long)(1000 * seconds);
                break;
            case ["quit"]:
                _client.Close();
                break;
            default:
                Print($"Try: {Help}");
                break;
        }
    }

    private static void Print(string text) => Console.WriteLine(Plain(text));

    private static double? Number(string text) => double.TryParse(text, CultureInfo.InvariantCulture, out double n) && n is >= 0 and < 1e6 ? n : null;

    private string NameOf(ulong id) => _client.World.Find(id)?.Name ?? "Someone";

    private IEnumerable<Entity> Nearest() =>
        _client.World.Entities.Where(e => e != Self).OrderBy(e => Math.Pow(e.Pose.X - Self.Pose.X, 2) + Math.Pow(e.Pose.Y - Self.Pose.Y, 2));
}
