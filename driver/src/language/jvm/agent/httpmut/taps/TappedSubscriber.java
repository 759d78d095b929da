package httpmut.taps;

import java.io.ByteArrayOutputStream;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Passes a body through the driver, and gives the client's subscriber its pieces as that asks for them. */
final class TappedSubscriber implements HttpResponse.BodySubscriber<Object>, Flow.Subscription {
    private final Exchange exchange;
    private final HttpResponse.BodySubscriber<Object> client;
    private final Queue<byte[]> ready = new ConcurrentLinkedQueue<>();
    private final AtomicLong demand = new AtomicLong();
    private final AtomicBoolean isAwaitingBytes = new AtomicBoolean();
    /** Counts the calls of {@link #deliver}, of which only the first does the work for all. */
    private final AtomicInteger deliveries = new AtomicInteger();
    private Flow.Subscription source;
    /** What tells the client of the end, once that has come. */
    private volatile Runnable end;

    TappedSubscriber(Exchange exchange, HttpResponse.BodySubscriber<Object> client) {
        this.exchange = exchange;
        this.client = client;
    }

    @Override
    public CompletionStage<Object> getBody() {
        return client.getBody();
    }

    @Override
    public void onSubscribe(Flow.Subscription subscription) {
        source = subscription;
        client.onSubscribe(this);
    }

    @Override
    public void onNext(List<ByteBuffer> buffers) {
        ByteArrayOutputStream joined = new ByteArrayOutputStream();
        for (ByteBuffer buffer : buffers) {
            byte[] bytes = new byte[buffer.remaining()];
            buffer.get(bytes);
            joined.writeBytes(bytes);
        }
        ready.addAll(exchange.pieces(joined.toByteArray(), false));
        isAwaitingBytes.set(false);
        deliver();
    }

    @Override
    public void onError(Throwable error) {
        endWith(() -> client.onError(error));
    }

    @Override
    public void onComplete() {
        endWith(client::onComplete);
    }

    private void endWith(Runnable signal) {
        ready.addAll(exchange.pieces(new byte[0], true));
        end = signal;
        deliver();
    }

    @Override
    public void request(long count) {
        demand.accumulateAndGet(count, (own, more) -> own + more < 0 ? Long.MAX_VALUE : own + more);
        deliver();
    }

    @Override
    public void cancel() {
        source.cancel();
    }

    private void deliver() {
        for (int due = deliveries.getAndIncrement() == 0 ? 1 : 0; due > 0; due = deliveries.addAndGet(-due)) {
            Runnable signal = end;
            while (demand.get() > 0 && !ready.isEmpty()) {
                demand.decrementAndGet();
                client.onNext(List.of(ByteBuffer.wrap(ready.remove())));
            }
            if (signal != null && ready.isEmpty()) {
                // The count of deliveries stays above zero, so nothing follows the end.
                signal.run();
                return;
            } else if (signal == null && demand.get() > 0 && !isAwaitingBytes.getAndSet(true)) {
                source.request(1);
            }
        }
    }
}
