using System;

namespace Jink
{
    /// <summary>A call that Jink refused. Unless its comment says otherwise, the call has changed nothing.</summary>
    public class JinkException : Exception
    {
        internal JinkException(Status status, string message, Exception? cause = null) : base(message, cause) =>
            Status = status;

        public Status Status { get; }
    }
}
