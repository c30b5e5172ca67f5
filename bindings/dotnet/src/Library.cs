using System;
using Jink.Native;

namespace Jink
{
    /// <summary>The native libraries.</summary>
    public static class Library
    {
        // Earlier releases lack functions and fields that these classes use.
        private static readonly Version Oldest = new(0, 2, 0);

        /// <summary>The runtime's release. Reading it is a way to check that libjink loads.</summary>
        public static Version Version => Require(Api.Name, Api.jink_version);

        internal static void RequireRuntime() => Require(Api.Name, Api.jink_version);

        internal static void RequireCook() => Require(CookApi.Name, CookApi.jink_version);

        private static Version Require(string name, Func<IntPtr> getVersion)
        {
            Version version;
            try
            {
                version = Version.Parse(getVersion().ToText());
            }
            catch (Exception cause)
                when (cause is DllNotFoundException or BadImageFormatException or EntryPointNotFoundException)
            {
                throw new JinkException(
                    Status.File,
                    $"cannot load the native library {name}: put the {name}.dll, {name}.so or {name}.dylib for this " +
                    "system and CPU beside the program, or in Unity enable it for this platform",
                    cause);
            }
            if (version >= Oldest) return version;
            throw new JinkException(Status.Version, $"{name} is release {version}, and must be {Oldest} or later");
        }
    }
}
