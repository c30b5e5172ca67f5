using System;
using UnityEngine;

namespace Jink
{
    /// <summary>
    /// An imported model. It holds only the cooked bytes, so a built game has neither source nor cook.
    /// </summary>
    [PreferBinarySerialization]
    public sealed class JinkAsset : ScriptableObject
    {
        [SerializeField, HideInInspector]
        private byte[] cooked = Array.Empty<byte>();

        public static JinkAsset Create(byte[] cooked)
        {
            JinkAsset asset = CreateInstance<JinkAsset>();
            asset.cooked = cooked;
            return asset;
        }

        /// <summary>Each call makes a new model, which is yours to dispose.</summary>
        public Model Load(LoadOptions? options = null) => Model.Load(cooked, options);
    }
}
