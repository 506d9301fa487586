using System.Threading.Tasks;

namespace Hotbay.Net
{
    /// <summary>Asks after a session while it is silent. A server that has been restarted has no keys with which to end it.</summary>
    internal sealed class SessionCheck
    {
        private const int GapMs = 500;

        private readonly WebApi _web;
        private readonly Realm _realm;
        private Task<bool>? _lost;
        private Session? _asked;
        private long _dueAt;

        public SessionCheck(WebApi web, Realm realm) => (_web, _realm) = (web, realm);

        public bool FindsLost(Session session, bool onMirror, long now)
        {
            if (session != _asked || !session.IsInDoubt(now))
            {
                (_asked, _lost, _dueAt) = (session, null, now);
            }
            else if (_lost == null && now >= _dueAt)
            {
                _lost = _realm.HasLost(_web, session.Grant, onMirror);
            }
            else if (_lost?.IsCompleted == true)
            {
                bool lost = _lost.Result;
                (_lost, _dueAt) = (null, now + GapMs);
                return lost;
            }
            return false;
        }
    }
}
