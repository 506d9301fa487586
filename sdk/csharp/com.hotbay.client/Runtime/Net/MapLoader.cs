using System;
using System.Threading.Tasks;

namespace Hotbay.Net
{
    /// <summary>Fetches the map that a world lacks for its prediction, until it has come.</summary>
    internal sealed class MapLoader
    {
        private const int RetryMs = 2000;

        private readonly WebApi _web;
        private Task<GameMap?>? _fetch;
        private (Uri? Server, string? Name, string? Version) _wanted;
        private double _retryAt;

        public MapLoader(WebApi web) => _web = web;

        public void Supply(World world, Uri server, double now)
        {
            Place? place = world.Unmapped;
            if (place?.Map != _wanted.Name || place?.MapVersion != _wanted.Version || !ReferenceEquals(server, _wanted.Server))
            {
                (_wanted, _fetch, _retryAt) = ((server, place?.Map, place?.MapVersion), null, now);
            }
            if (_fetch == null && place != null && now >= _retryAt)
            {
                _fetch = _web.LoadMap(server, place.Map, place.MapVersion).ContinueWith(
                    load => load.Exception == null && !load.IsCanceled ? load.Result : null, TaskScheduler.Default);
            }
            if (_fetch != null && _fetch.IsCompleted)
            {
                GameMap? map = _fetch.Result;
                (_fetch, _retryAt) = (null, now + RetryMs);
                if (map != null)
                {
                    world.SetMap(map, now);
                }
            }
        }
    }
}
