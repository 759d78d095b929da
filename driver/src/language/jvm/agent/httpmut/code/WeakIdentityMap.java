package httpmut.code;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Remembers something about objects of the tests, without keeping them alive or calling their methods. */
public final class WeakIdentityMap<V> {
    private final Map<Key, V> values = new ConcurrentHashMap<>();
    private final ReferenceQueue<Object> collected = new ReferenceQueue<>();

    private static final class Key extends WeakReference<Object> {
        private final int hash;

        Key(Object object, ReferenceQueue<Object> queue) {
            super(object, queue);
            hash = System.identityHashCode(object);
        }

        @Override
        public int hashCode() {
            return hash;
        }

        @Override
        public boolean equals(Object other) {
            return other == this || other instanceof Key && get() != null && ((Key) other).get() == get();
        }
    }

    public V get(Object object) {
        return values.get(new Key(object, null));
    }

    /** A null value removes the object. */
    public void put(Object object, V value) {
        for (Reference<?> gone = collected.poll(); gone != null; gone = collected.poll()) {
            values.remove(gone);
        }
        if (value == null) {
            values.remove(new Key(object, null));
        } else if (object != null) {
            values.put(new Key(object, collected), value);
        }
    }
}
