using System.Collections.Concurrent;
using Hotbay;
using Hotbay.Sample;

if (args.Length is 0 or > 2 || args[0].StartsWith('-') || (args.Length == 2 && !args[1].StartsWith("http")))
{
    Console.Error.WriteLine($"usage: Hotbay.Sample NAME [URL, by default http://127.0.0.1:7700]\nThen type: {Game.Help}");
    return 2;
}

var lines = new BlockingCollection<string>(boundedCapacity: 100);
new Thread(ReadLines) { IsBackground = true }.Start();

using var client = new HotbayClient(new ClientOptions { Url = args.ElementAtOrDefault(1) ?? "http://127.0.0.1:7700", Login = Login.Guest(args[0]) });
var game = new Game(client);
while (client.State != ClientState.Closed)
{
    client.Poll();
    if (game.IsReady && lines.TryTake(out string? line))
    {
        game.Obey(line);
    }
    Thread.Sleep(16);
}
if (client.Error != null)
{
    Console.Error.WriteLine(Game.Plain(client.Error.Message));
}
return client.Error == null ? 0 : 1;

void ReadLines()
{
    for (string? line = ""; line != "quit";)
    {
        lines.Add(line = Console.ReadLine()?.Trim() ?? "quit");
    }
}
