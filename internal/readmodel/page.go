package readmodel

import (
	"bytes"
	"context"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/x/bsonx/bsoncore"

	"github.com/jumun/jumun/internal/quota"
)

const (
	// MaxResponseBytes bounds the JSON of a page or a batch read.
	MaxResponseBytes = 4 << 20
	// envelopeBytes is the part of MaxResponseBytes that is left for the JSON around a page's entries.
	envelopeBytes = 128
	// maxInlineSummaryBytes is the largest summary that MongoDB sends before memory is reserved for it.
	maxInlineSummaryBytes = 4 << 10
	// cursorBatchBytes is the approximate size of one reply of a cursor over large documents.
	cursorBatchBytes = 1 << 20
	// pageMemoryFactor is a page's memory for each byte of its JSON: the cursor's replies and the response.
	pageMemoryFactor = 2
)

// Both projections only include top-level fields. An expression makes MongoDB use a much slower projection stage.
var (
	// inlineSummaryFields has only the size of a summary above maxInlineSummaryBytes.
	inlineSummaryFields = includeFields("schema_version", "position", "summary_bytes", "summary")
	summaryFields       = includeFields("schema_version", "position", "summary", "large_summary")
)

// pageFinder runs a page's query. It adds its own sort and limit to find.
type pageFinder func(find *options.FindOptionsBuilder) (*mongo.Cursor, error)

// Page describes the summaries that a list has written.
type Page struct {
	// Numbers are the order numbers of the summaries.
	Numbers []string
	// Next is the position of the last summary, or nil if none follows it.
	Next *Position
}

// pageExtent is a Page with its sizes.
type pageExtent struct {
	Page
	sizeBytes, largestOmittedBytes int
}

// writePage writes up to limit summaries to out as a JSON array, and reserves their memory.
// Only a page with a large summary needs a second query.
func writePage(ctx context.Context, findPage pageFinder, limit int, out *bytes.Buffer) (Page, error) {
	startOffset := out.Len()
	cursor, err := findPage(options.Find().SetProjection(inlineSummaryFields))
	if err != nil {
		return Page{}, err
	}
	extent, err := writeSummaries(ctx, cursor, limit, out)
	if err != nil {
		return Page{}, err
	}
	if err := quota.Reserve(ctx, pageMemoryFactor*extent.sizeBytes); err != nil {
		return Page{}, err
	}
	if extent.largestOmittedBytes == 0 {
		return extent.Page, nil
	}

	out.Truncate(startOffset)
	out.Grow(extent.sizeBytes)
	batchSize := getCursorBatchSize(extent.largestOmittedBytes)
	cursor, err = findPage(options.Find().SetProjection(summaryFields).SetBatchSize(batchSize))
	if err != nil {
		return Page{}, err
	}
	extent, err = writeSummaries(ctx, cursor, limit, out)
	return extent.Page, err
}

// writeSummaries writes the summaries of cursor to out until limit or MaxResponseBytes is reached, but at least one,
// and closes cursor. A summary of which the projection has only the size is counted and omitted.
func writeSummaries(ctx context.Context, cursor *mongo.Cursor, limit int, out *bytes.Buffer) (pageExtent, error) {
	defer cursor.Close(ctx)
	out.WriteByte('[')
	extent := pageExtent{sizeBytes: envelopeBytes}
	extent.Numbers = make([]string, 0, limit)
	var last Position
	for count := 0; cursor.Next(ctx); count++ {
		summary, omittedBytes := readSummary(cursor.Current)
		summaryBytes := len(summary) + omittedBytes
		if count == limit || count > 0 && extent.sizeBytes+summaryBytes > MaxResponseBytes {
			extent.Next = &last
			break
		}
		if err := checkSchema(cursor.Current); err != nil {
			return pageExtent{}, err
		}
		_, position, _ := cursor.Current.Lookup("position").BinaryOK()
		if len(position) != positionBytes || summaryBytes == 0 {
			return pageExtent{}, newCorruptError(cursor.Current)
		}
		if count > 0 {
			out.WriteByte(',')
		}
		out.Write(summary)
		last = Position(position)
		extent.Numbers = append(extent.Numbers, last.getNumber().String())
		extent.sizeBytes += summaryBytes + len(",")
		extent.largestOmittedBytes = max(extent.largestOmittedBytes, omittedBytes)
	}
	out.WriteByte(']')
	return extent, wrapMongoError("read page", cursor.Err())
}

// readSummary returns the summary of raw without copying it or, if the projection omitted it, its size.
func readSummary(raw bson.Raw) (summary []byte, omittedBytes int) {
	for _, field := range []string{"summary", "large_summary"} {
		value := raw.Lookup(field)
		length, content, ok := bsoncore.ReadLength(value.Value)
		if ok && value.Type == bson.TypeString {
			return content[:length-1], 0
		}
	}
	summaryBytes, _ := raw.Lookup("summary_bytes").AsInt64OK()
	return nil, int(min(max(summaryBytes, 0), maxDocumentBytes))
}

// getCursorBatchSize returns how many documents of documentBytes fit in cursorBatchBytes, and at least one.
func getCursorBatchSize(documentBytes int) int32 {
	return int32(max(1, cursorBatchBytes/documentBytes))
}
